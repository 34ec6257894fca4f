/* The table of the CPU's kernels, which is compiled once for each instruction set.
 *
 * A task is one or more instructions of a plan, bound to a kernel and to one thread's memory.
 * Running a plan on a tile is calling the kernel of each task in turn. */
#ifndef TALLY_HOST_KERNELS_KERNELS_H
#define TALLY_HOST_KERNELS_KERNELS_H

#include "host/kernels/prefetch.h"
#include "jobs/watch.h"
#include "ops/columns.h"
#include "plan/plan.h"

/* Kernels take elements in groups: two of the widest vectors. A tile whose length is no multiple of
 * that is ragged. Its slots are padded, and accumulators take it with a mask over the padding. */
enum { TALLY_GROUP = 16 };

/* `count`, rounded up to a multiple of the group. */
static inline int64_t tally_whole_groups(int64_t count) {
  return (count + TALLY_GROUP - 1) & -TALLY_GROUP;
}

/* Where a tile's groups lie within each operand that varies. Mostly they form one row. If all the
 * kernels of a plan can step from row to row, they are given several rows of the caller's arrays,
 * and so pass over ghost cells without a copy. */
typedef struct tally_rows {
  int64_t length, pitch, end; /* in words: rows start at the multiples of `pitch` below `end` */
} tally_rows;

/* The slots from which an accumulator takes its operands. */
typedef struct tally_operand_slots {
  int32_t mask, value; /* either may be TALLY_NONE */
  const int32_t *extras;
  bool magnitudes; /* it adds the magnitudes of the values, which have no slot of their own */
} tally_operand_slots;

typedef struct tally_task tally_task;

/* `at[operand]` is where the tile's values of that operand are: in a slot, or still in the caller's
 * array. */
typedef void (*tally_task_kernel)(const tally_task *task, const tally_word *const *at,
                                  int64_t count);

/* The task with the most operands is a panel of moments: a mask, a weight and two sides. */
enum { TALLY_SIDE_A = TALLY_EXTRAS, TALLY_SIDE_B = TALLY_SIDE_A + TALLY_PANEL_SIDE };
enum { TALLY_TASK_OPERANDS = TALLY_SIDE_B + TALLY_PANEL_SIDE };

/* The most gathers that one task runs together, and the most coordinates that they have in all. */
enum { TALLY_GATHER_COMPONENTS = 12, TALLY_GATHER_COORDINATES = 6 };

enum { TALLY_ALL_DONE = 1024 };

struct tally_task {
  tally_task_kernel run;
  tally_task_kernel run_ragged; /* a masked kernel for ragged tiles, or NULL if `run` takes them */
  tally_word *out;              /* a slot, or an accumulator's lanes */
  int32_t operand[TALLY_TASK_OPERANDS];
  int32_t advance[3]; /* words from group to group in an operation's operands: 0 in a uniform */
  int32_t source;     /* of index(); see tally_op */
  int32_t nlookups;   /* one, unless they are gathers of one order */
  int32_t progress;   /* how much of a tile's work is done after this task, of TALLY_ALL_DONE */
  tally_lookahead *lookahead; /* NULL unless the kernel issues its prefetches itself */
  const tally_rows *rows;     /* NULL unless the kernel can step from row to row */
  void *sink;                 /* the accumulator, as the call holds it; NULL for an operation */
  struct tally_evaluator *evaluator;
  tally_watch *watch;
  const struct tally_instruction *lookups;
  struct tally_chain_op *chain, *repeat; /* a chain's first operation and its `repeat`; or NULL */
  struct tally_chain_input *inputs, *inputs_end; /* of a chain */
};

/* Rows of one column, in the caller's memory. Strides are in bytes. */
typedef struct tally_patch {
  const char *start;
  int64_t length, stride;
  int64_t rows, row_stride;
  int64_t ahead; /* for a kernel that prefetches: bytes from what it reads to what it asks for */
} tally_patch;

/* Copies a patch to consecutive words. */
typedef void (*tally_gather)(tally_word *out, const tally_patch *patch);

/* Stores values in consecutive elements of an output array, and returns whether they all fitted.
 * `exact` is that of the array's tally_store_form. */
typedef bool (*tally_write_kernel)(char *to, const tally_word *values, int64_t count, bool exact);

typedef struct tally_kernels {
  const char *name;
  int32_t lanes;
  tally_gather gather[TALLY_NTYPES][2];    /* [type][as real] */
  tally_task_kernel operation[TALLY_NOPS]; /* of the library operations */
  /* [real value][type][combiner]. NULL for the rare ones, which go through tally_store. */
  tally_write_kernel write[2][TALLY_NTYPES][TALLY_COMBINE_ALL + 1];

  /* The kernels of chains and of each kind of sink are in a folder of their own, with a kernels.h
   * like this. */
  const tally_task_kernel *lookup;
  const struct tally_chain_kernels *chains;
  const struct tally_whole_kernels *whole;
  const struct tally_axes_kernels *axes;
  const struct tally_keys_kernels *keys;
  const struct tally_exact_kernels *exact;
  const struct tally_steps_kernels *steps;
  const struct tally_hausdorff_kernels *hausdorff; /* [ndims - 1] */
} tally_kernels;

/* In a table.c: `name` with the instruction set that it is being compiled for. */
#define TALLY_JOIN(name, isa) name##_##isa
#define TALLY_EXPAND_AND_JOIN(name, isa) TALLY_JOIN(name, isa)
#define TALLY_FOR_ISA(name) TALLY_EXPAND_AND_JOIN(name, TALLY_ISA)

#endif
