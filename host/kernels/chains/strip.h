/* A strip of values, and how the functions of a chain take it and pass it on. */
#ifndef TALLY_HOST_KERNELS_CHAINS_STRIP_H
#define TALLY_HOST_KERNELS_CHAINS_STRIP_H

#include "host/kernels/chains/kernels.h"
#include "host/kernels/simd.h"

enum { STRIP = TALLY_STRIP_VECTORS * LANES, STRIP_BYTES = STRIP * sizeof(tally_word) };

typedef struct strip {
  reals v[TALLY_STRIP_VECTORS];
} strip;

#define EACH_VECTOR(k) TALLY_UNROLL for (int64_t k = 0; (k) < TALLY_STRIP_VECTORS; (k)++)

/* The strip starts `i` bytes into each slot, and the elements to be done end `bytes` into it. */
#define CHAIN_PARAMETERS                                                                           \
  const tally_chain_op *op, int64_t i, int64_t bytes, reals v0, reals v1, reals v2, reals v3,      \
      reals v4, reals v5, reals v6, reals v7
typedef void chain_function(CHAIN_PARAMETERS);

/* Where an operation is, in its chain and in the tile. */
typedef struct place {
  const tally_chain_op *op;
  int64_t i, bytes;
} place;

TALLY_INLINE void call(const tally_chain_op *op, place p, strip x) {
  ((chain_function *)op->code)(op, p.i, p.bytes, x.v[0], x.v[1], x.v[2], x.v[3], x.v[4], x.v[5],
                               x.v[6], x.v[7]);
}

/* Defines a function of a chain. It passes on `body`(place, the last value, further arguments). An
 * optimising compiler makes that call a jump. */
#define CHAIN_FUNCTION(name, body, ...)                                                            \
  static void name(CHAIN_PARAMETERS) {                                                             \
    const place p = {op, i, bytes};                                                                \
    call(op + 1, p, body(p, (strip){{v0, v1, v2, v3, v4, v5, v6, v7}}, __VA_ARGS__));              \
  }
#define CODE(name) ((tally_chain_code)(name))

/* Adds bytes to an address. The asm keeps the sum in a register: GCC 12 would otherwise repeat the
 * addition for each vector of a strip. */
TALLY_INLINE tally_word *past(const tally_word *start, int64_t bytes) {
  const char *address = (const char *)start + bytes;
  __asm__("" : "+r"(address));
  return (tally_word *)address;
}

/* Where the strip of an operand starts, if it is in a slot or a uniform. */
TALLY_INLINE const tally_word *operand_at(place p, int n, tally_source source) {
  if (source == TALLY_IN_REGISTERS || source == TALLY_IN_FIRST) return NULL;
  return past(p.op->at[n], (source == TALLY_IN_SLOT ? p.i : 0));
}

/* Vector `k` of that operand. It is `held` if it is not in memory. */
TALLY_INLINE reals vector_from(const tally_word *start, tally_source source, int64_t k,
                               reals held) {
  if (source == TALLY_IN_SLOT) return load(start + k * LANES);
  return source == TALLY_IN_UNIFORM ? load(start) : held;
}

/* Stores a value if something needs it from its slot. */
TALLY_INLINE strip stored(place p, strip x) {
  if (!p.op->out) return x;
  tally_word *to = past(p.op->out, p.i);
  EACH_VECTOR(k) store(to + k * LANES, (integers)x.v[k]);
  return x;
}

#endif
