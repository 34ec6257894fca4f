#ifndef BENCH_STATISTICS_H
#define BENCH_STATISTICS_H

/* A median and its 95% confidence interval. */
typedef struct bench_estimate {
  double median, low, high;
} bench_estimate;

/* Sorts `samples`, of which there must be 6 to 1,000. The interval runs between two of them, so it
 * assumes nothing about their distribution, which for timings has a long tail. */
bench_estimate bench_median(double *samples, int count);

#endif
