/* The intervals must match the sign test's critical ranks at the 5% level. */
#include "contender.h"
#include "harness/statistics.h"

#include <stdio.h>

int main(void) {
  static const struct {
    int count, low_rank;
  } table[] = {{6, 1}, {8, 1}, {9, 2}, {17, 5}, {100, 40}, {1000, 469}};
  int failures = 0;
  for (int row = 0; row < BENCH_COUNT(table); row++) {
    const int count = table[row].count, low = table[row].low_rank;
    double ranks[1000];
    for (int i = 0; i < count; i++) ranks[i] = count - i;
    const bench_estimate got = bench_median(ranks, count);
    if (got.median == (count + 1) / 2.0 && got.low == low && got.high == count + 1 - low) continue;
    printf("%d samples: median %g in %g-%g\n", count, got.median, got.low, got.high);
    failures++;
  }
  return failures != 0;
}
