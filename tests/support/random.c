#include "random.h"

#include "scope.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>

uint64_t test_seed(uint64_t usual) {
  const char *seed = getenv("TALLY_TEST_SEED");
  return seed && *seed ? strtoull(seed, NULL, 10) : usual;
}

int64_t test_rounds(int64_t usual) {
  const char *factor = getenv("TALLY_TEST_ROUNDS");
  const int64_t rounds = usual * (factor && *factor ? strtol(factor, NULL, 10) : 1);
  cr_assert_gt(rounds, 0);
  return rounds;
}

/* SplitMix64, whose streams are unrelated even for consecutive seeds. */
uint64_t test_random_bits(test_random *random) {
  uint64_t bits = random->state += 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31);
}

int64_t test_random_between(test_random *random, int64_t lowest, int64_t highest) {
  return lowest + (int64_t)(test_random_bits(random) % (uint64_t)(highest - lowest + 1));
}

bool test_random_one_in(test_random *random, int64_t n) {
  return test_random_between(random, 1, n) == 1;
}

double test_random_uniform(test_random *random) {
  return ((double)(test_random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

double test_random_normal(test_random *random) {
  const double radius = sqrt(-2 * log(test_random_uniform(random)));
  return radius * cos(2 * M_PI * test_random_uniform(random));
}

static int compare_edges(const void *a, const void *b) {
  const int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
  return (left > right) - (left < right);
}

int64_t *test_random_edges(test_random *random, int64_t count, int64_t nblocks) {
  int64_t *edges = test_array(nblocks + 1, sizeof *edges);
  for (int64_t b = 1; b < nblocks; b++) edges[b] = test_random_between(random, 0, count);
  edges[nblocks] = count;
  qsort(edges, (size_t)nblocks + 1, sizeof *edges, compare_edges);
  return edges;
}
