/* Seeded random numbers that are the same on every machine. */
#ifndef TEST_RANDOM_H
#define TEST_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

typedef struct test_random {
  uint64_t state;
} test_random;

/* TALLY_TEST_SEED if it is set, and otherwise `usual`. */
uint64_t test_seed(uint64_t usual);

/* The number of cases for a random test: `usual` times any TALLY_TEST_ROUNDS. */
int64_t test_rounds(int64_t usual);

uint64_t test_random_bits(test_random *random);
int64_t test_random_between(test_random *random, int64_t lowest, int64_t highest); /* inclusive */
bool test_random_one_in(test_random *random, int64_t n);
double test_random_uniform(test_random *random); /* in (0, 1) */
double test_random_normal(test_random *random);

/* The `nblocks` + 1 edges of a cut of `count` elements, for test_table_cut. Blocks may be empty. */
int64_t *test_random_edges(test_random *random, int64_t count, int64_t nblocks);

#endif
