/* Chains: consecutive arithmetic operations of a plan, which one task runs with their values in
 * registers.
 *
 * The task takes its tile a strip of eight vectors at a time. Each operation is a small function
 * that is passed the last value in registers, and ends by jumping to the next function with its
 * own. So choosing an operation costs one jump for eight vectors, a value that only the next
 * operation needs is never stored, and a slow division overlaps with the work around it. */
#ifndef TALLY_HOST_KERNELS_CHAINS_KERNELS_H
#define TALLY_HOST_KERNELS_CHAINS_KERNELS_H

#include "host/kernels/kernels.h"

/* Both x86-64 and AArch64 pass eight vectors in registers. The longest strip is AVX-512's. */
enum { TALLY_STRIP_VECTORS = 8, TALLY_LONGEST_STRIP = 64 };

/* A chain is closed once it has this many operations, which bounds its use of the stack (run.h). */
enum { TALLY_LONGEST_CHAIN = 96 };

/* The function of an operation in a chain. Its true type depends on the width of the vectors. */
typedef void (*tally_chain_code)(void);

/* A column of reals that a chain widens or gathers into its slot, a strip at a time. */
typedef struct tally_strip_load {
  const char *start;
  int64_t stride;
  tally_word *slot;
  tally_word *next_slot; /* of the next field, if that is a double and loaded too; or NULL */
  bool floats;
} tally_strip_load;

/* What all the chains of an evaluator share. */
typedef struct tally_chain_memory {
  tally_word *slots;
  int64_t slot_pitch;      /* in words; it leaves room for whole strips */
  tally_strip_load *loads; /* left for the first task to do on the tile at hand */
  int32_t nstrip_loads;
  /* If the tile at hand has several rows that chains read in place, the words in each, which are
   * whole strips; otherwise 0. Then each load's next row starts `gaps[load]` bytes after the end of
   * its last. A load that is in its slot has no gap. */
  int64_t row_length;
  int64_t *gaps;
  int32_t pieces; /* of the lookahead, which a chain prefetches for each strip */
  tally_lookahead *lookahead;
} tally_chain_memory;

/* One entry of a chain. `prepare`, the operations and `repeat` run for each strip. They are
 * followed by a `fold` for each of the chain's sums and by `end`, which run once for the tile. */
typedef struct tally_chain_op {
  tally_chain_code code;
  union {
    tally_word *out; /* a slot, or NULL if the value is not stored; for a sum, its two vectors */
    tally_chain_memory *memory;         /* of `prepare` */
    const struct tally_chain_op *start; /* of `repeat`: where each strip starts */
  };
  const tally_word *at[3]; /* where the operands are in the tile at hand */
  int8_t varies[3];        /* masks the strip's offset: -1 for a slot, and 0 for a uniform */
  bool is_sum;             /* or a sum's `fold` */
} tally_chain_op;

/* An operand that is a load. It moves from tile to tile, since it may be read in place. */
typedef struct tally_chain_input {
  const tally_word **at; /* in its operation */
  int32_t load;
} tally_chain_input;

/* Where an operand is. */
typedef enum tally_source {
  TALLY_IN_REGISTERS,
  TALLY_IN_SLOT,
  TALLY_IN_UNIFORM,
  TALLY_IN_FIRST, /* the second operand of a product is the first one's slot again */
  TALLY_NSOURCES
} tally_source;

/* In `held + x * y`, the product is a side operation: it does not use the value in registers, and
 * one function does both. Each may be + - or * of reals, the first rows of ops/elementwise.h. */
enum { TALLY_SIDE_OPS = TALLY_OP_MUL + 1 };

/* A finite difference, (slot - slot) * uniform, is one function. So is its sum with the value in
 * registers, or their difference either way round. */
typedef enum tally_difference_form {
  TALLY_DIFFERENCE_ALONE,
  TALLY_HELD_PLUS_DIFFERENCE,
  TALLY_HELD_MINUS_DIFFERENCE,
  TALLY_DIFFERENCE_MINUS_HELD,
  TALLY_NDIFFERENCE_FORMS
} tally_difference_form;

/* A sum of reals has two vectors: its running total, and the total of the tile at hand. */
enum { TALLY_SUM_VECTORS = 2 };

typedef struct tally_chain_kernels {
  tally_task_kernel run;
  tally_chain_code prepare; /* loads and prefetches for a strip */
  tally_chain_code repeat;  /* goes on to the next whole strip, if there is one */
  tally_chain_code fold;    /* moves the tile's total of a sum to its lanes */
  tally_chain_code end;
  tally_task_kernel alone[TALLY_NOPS]; /* an arithmetic operation as a task of its own */
  /* Any arithmetic operation: [op][1 + the operand that is in registers, or 0 if none is]. */
  tally_chain_code general[TALLY_NOPS][4];
  /* The common ones, by the sources of their operands. NULL for the others. */
  tally_chain_code basic[TALLY_NOPS][TALLY_NSOURCES][TALLY_NSOURCES];
  /* [op][the value in registers is its second operand][side op][the sources of the side op's
   * operands]. NULL where there is no such kernel. */
  tally_chain_code with_side[TALLY_SIDE_OPS][2][TALLY_SIDE_OPS][TALLY_NSOURCES][TALLY_NSOURCES];
  /* Adds up the value in registers, and passes it on: [times operand 1][masked by operand 0]. */
  tally_chain_code sum[2][2];
  tally_chain_code difference[TALLY_NDIFFERENCE_FORMS];
} tally_chain_kernels;

/* The kernel of any one operation, as a task of its own. */
static inline tally_task_kernel tally_operation_kernel(const tally_kernels *kernels, tally_op op) {
  return tally_op_is_library(op) ? kernels->operation[op] : kernels->chains->alone[op];
}

#endif
