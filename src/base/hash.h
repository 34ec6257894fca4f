/* Fingerprints of plans and block lists. They let a back end see that nothing has changed, and
 * results see that they match, with no global counter. They are not cryptographic. */
#ifndef TALLY_BASE_HASH_H
#define TALLY_BASE_HASH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zero is the hash of nothing. */
typedef struct tally_hash {
  uint64_t a, b;
} tally_hash;

/* The finaliser of SplitMix64: a bijection in which every bit affects every other. */
static inline uint64_t tally_scramble(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31);
}

static inline void tally_hash_add(tally_hash *hash, int64_t word) {
  const uint64_t a = tally_scramble(hash->a + (uint64_t)word + 0x9e3779b97f4a7c15U);
  hash->a = a ^ hash->b;
  hash->b = (hash->b << 23 | hash->b >> 41) + a;
}

static inline void tally_hash_text(tally_hash *hash, const char *text) {
  do tally_hash_add(hash, (unsigned char)*text);
  while (*text++);
}

static inline bool tally_hash_equal(tally_hash x, tally_hash y) { return x.a == y.a && x.b == y.b; }

#endif
