/* NIST's reference sets for the mean and the standard deviation. */
#ifndef TEST_NIST_H
#define TEST_NIST_H

enum { NIST_SETS = 8 };

typedef struct certified {
  const char *name;
  double mean, deviation, values[2000]; /* the deviation divides by count - 1 */
  int count;
} certified;

/* Skips the test if TALLY_DATA is not set. */
const certified *nist_set(int number);

#endif
