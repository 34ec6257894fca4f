/* A compiled plan, as back ends and results see it. */
#ifndef TALLY_PLAN_PLAN_H
#define TALLY_PLAN_PLAN_H

#include "base/arena.h"
#include "base/hash.h"
#include "base/names.h"
#include "ops/arrays.h"
#include "ops/elementwise.h"
#include "ops/primitives.h"
#include "ops/store.h"
#include "plan/edges.h"
#include "plan/segments.h"
#include "tally.h"

enum { TALLY_NONE = -1 };

/* How often a value changes, and so when it is computed. */
typedef enum tally_level {
  TALLY_PER_CALL,    /* constants, call parameters, and functions of them */
  TALLY_PER_BLOCK,   /* block parameters and bounds */
  TALLY_PER_ELEMENT, /* what the kernels compute */
  TALLY_PER_RESULT,  /* readings of accumulators */
  TALLY_NLEVELS
} tally_level;

/* A value in the expression graph. Its operands are earlier nodes. */
typedef struct tally_node {
  tally_op op;
  tally_level level;
  int32_t real;   /* whether the value is real, and not an integer */
  int32_t arg[3]; /* TALLY_NONE beyond the operation's arity */
  int64_t source; /* see tally_op; in a plan, a load's is an entry of `inputs` */
  /* Only in the graph, for an ACCUMULATOR: its entry among the sites of planner/staging.h, and
   * whether its state comes after those of all accumulators that are not late. A BIN has its
   * tally_ends in `site`, which keeps it apart from one that the text has clamped by hand. */
  int16_t site;
  bool late;
} tally_node;

static inline bool tally_is_load(const tally_node *node) {
  return node->op == TALLY_OP_LOAD || node->op == TALLY_OP_LOAD_REAL;
}

/* The order of an accumulator's operands. An element is selected if the mask, an integer, is
 * nonzero. The mask may be TALLY_NONE, as may the value of moments, which is their weight. */
enum { TALLY_MASK, TALLY_VALUE, TALLY_EXTRAS };

typedef struct tally_accumulator {
  tally_form form;
  int32_t offset;      /* of its state in a result's, in words */
  int32_t *operands;   /* TALLY_EXTRAS + form.nextras nodes, all per element */
  tally_pair *pairs;   /* form.npairs; pair c is (c, c) for every column c */
  tally_panel *panels; /* they cover each mean and each pair once; rectangles come last */
  int32_t npanels;
  /* The accumulator that this one builds on, or TALLY_NONE. There are three cases:
   *   - An exact sum in a moment has the sum without its last factor: w a b has w a, and w a has w,
   *     or the count if there is no weight.
   *   - The count of an exact moment's positive weights has the count of its negative ones.
   *   - One that recovers the high bits of an integer total (plan/totals.h) has what it extends. */
  int32_t base;
  bool from_revision; /* only a revised line of a preset uses it; see language/revisions.h */
  /* It is a count, and the outputs only ask whether it is 0, as `any` and `all` do. A back end may
   * then stop counting above 0. Exact plans have none, since their states must not vary. */
  bool only_tested;
} tally_accumulator;

/* Whether an accumulator of a plain plan counts the positive weights of an exact moment. Format 1
 * of packed results lacks such counts, so a plan's signature leaves them out. */
static inline bool tally_counts_positive_weights(const tally_accumulator *accumulator) {
  return accumulator->form.primitive == TALLY_ADD && accumulator->base != TALLY_NONE;
}

enum { TALLY_BUNDLE_SIZE = 3 };
enum { TALLY_BYPRODUCT_SUM, TALLY_BYPRODUCT_MAGNITUDES, TALLY_NBYPRODUCTS };

/* Accumulators that one kernel feeds together: up to three ranges of reals with the same mask, or
 * any other accumulator alone. The bundle's operands are those of its first accumulator, and then
 * the values of any further ranges. */
typedef struct tally_bundle {
  int32_t count;
  int32_t accumulators[TALLY_BUNDLE_SIZE];
  /* Sums that the kernel computes at little extra cost, or TALLY_NONE where the plan has no such
   * sum. The kernel of a lone range of x also gives sum(x) and sum(abs(x)), and that of moments
   * gives the sum of their weight. */
  int32_t byproducts[TALLY_NBYPRODUCTS];
} tally_bundle;

static inline bool tally_bundle_has_byproducts(const tally_bundle *bundle) {
  return bundle->byproducts[TALLY_BYPRODUCT_SUM] != TALLY_NONE ||
         bundle->byproducts[TALLY_BYPRODUCT_MAGNITUDES] != TALLY_NONE;
}

/* A column that the plan reads, at one offset from each element. */
typedef struct tally_input {
  int32_t column; /* in the schema */
  tally_column declared;
  bool shifted; /* the offset is not 0 */
  int32_t offset[TALLY_MAX_DIMS];
} tally_input;

/* An array parameter that the plan reads. */
typedef struct tally_plan_array {
  tally_param declared;
  int32_t param; /* among the schema's call parameters, or its block parameters */
  int32_t node;  /* the first of its words; see ops/arrays.h */
  bool per_block;
  bool bisected; /* it is the `xs` of a lookup(), so it must be sorted */
} tally_plan_array;

/* A call parameter that the plan uses, or one word of an array. */
typedef struct tally_binding {
  tally_param declared;
  int32_t param; /* in the schema */
  int32_t node;
  /* If either of these is set, a result remembers the parameter's value and refuses another. */
  bool in_outputs; /* an output uses it outside reductions */
  bool in_bounds;  /* the bounds or the count of a bin() in a key depend on it */
  int32_t word;    /* of an array; see ops/lookups.h */
} tally_binding;

typedef struct tally_named_output {
  const char *name;
  tally_kind kind;
  int32_t node;            /* in an elementwise plan, one that is per element */
  tally_combiner combiner; /* TALLY_OVERWRITE if combining has no meaning */
  bool is_unsigned;        /* an integer that may be 2^63 or more, and then looks negative */
  /* Set by planner/integers.c. */
  bool exact;        /* an integer that counts or identifies something */
  bool optional;     /* an integer that may have no value, and is then INT64_MIN, or UINT64_MAX */
  bool may_overflow; /* an integer that may not fit 64 bits, and is then TALLY_OVERFLOWED */
  /* The node to read if the output is wanted as a real. It is `node` itself, unless converting that
   * could be wrong. It is NaN where the value is missing, or unknown because of overflow. */
  int32_t real_node;
  int32_t low_node; /* the low 64 bits of an integer, even if it overflows */
  int32_t table;    /* in a compound plan */
} tally_named_output;

/* The operands of a key that is a bin with the same bounds throughout a block, as nodes. With them
 * a sink can compute the key in the same loop as the cell. `value` is per element, or TALLY_NONE
 * for any other key. ops/bins.h uses the rest. */
typedef struct tally_bin_operands {
  int32_t value;
  int32_t lo, hi, step, bins_per_unit, last_edge;
  bool f32;
  /* For logarithmic bins, `table` is the address of their edges, `lo` and `bins_per_unit` are of
   * the logarithm, and `step` and `last_edge` are unused. For linear ones it is TALLY_NONE. */
  int32_t table;
  int64_t bins; /* their number, if that is a constant */
} tally_bin_operands;

/* A key of the `by` line. An element is skipped if the plan's filter excludes it or a binned key is
 * negative. Otherwise a key outside its count is an error, unless the plan drops such keys. */
typedef struct tally_plan_key {
  int32_t node; /* an integer; per call, per block or per element */
  bool binned;
  int64_t count;    /* back ends take it from the grid */
  const char *text; /* for messages */
  /* For messages, which would otherwise print a key of 2^63 as negative. */
  bool is_unsigned;
  tally_bin_operands bin;
  const char *name; /* as results describe it */
  tally_edges edges;
  tally_ends ends;
  /* Of a spread key, the order of its spline; otherwise 0. An element has a share in order + 1
   * cells, and `node` is the one that the hidden parameter `offset_param` chooses. */
  int32_t order, offset_param;
} tally_plan_key;

/* Whether a key is a spread key of a `deposit` plan (plan/compound.h), which has no offset. */
static inline bool tally_is_deposit_key(const tally_plan_key *key) {
  return key->order && key->bin.value != TALLY_NONE;
}

/* The value of a bad key as the plan's text defines it, for messages. A negative key that is
 * computed from bins has had its sign bit cleared; see language/keys.c. */
static inline int64_t tally_key_as_written(const tally_plan_key *key, int64_t value) {
  return key->binned && value >= INT64_MAX / 2 ? value | INT64_MIN : value;
}

/* A REQUIRE node, and where the text asked for it. */
typedef struct tally_plan_requirement {
  int32_t node, line, column;
} tally_plan_requirement;

struct tally_plan {
  tally_arena arena;
  tally_hash signature; /* results with the same one can be merged, in any release */
  /* The signature in packed format 1, which did not tell u64 from i64. */
  tally_hash format_1_signature;
  tally_segments segments;
  tally_hash identity; /* a hash of all its nodes and accumulators, as they are numbered */
  /* A hash of `identity` and of the addresses of the plan's arrays. A new plan may be allocated
   * where a destroyed one was, so code that keeps pointers into a plan between calls must compare
   * this. */
  tally_hash addresses;
  tally_hash layout; /* a hash of the schema; blocks must have the same */
  int32_t ndims;
  bool exact, drop_keys, elementwise;

  /* Sorted by level: those of level L are first[L] to first[L + 1] - 1. None is unused. */
  tally_node *nodes;
  int32_t first[TALLY_NLEVELS + 1];

  tally_input *inputs;
  int32_t ninputs;
  int32_t ncolumns;      /* in the schema */
  int64_t element_bytes; /* of all the columns that it reads */
  tally_binding *bindings;
  int32_t nbindings;
  tally_plan_array *arrays;
  int32_t narrays;
  tally_accumulator *accumulators;
  int32_t naccumulators;
  /* Every accumulator is `only_tested` and no callback can fail, so a call may skip whatever
   * elements are left once no word of its state is 0. */
  bool may_stop_early;
  /* Every total and every weight depends on share(), so an element may be added to several cells.
   */
  bool weighs_by_share;
  tally_reading *readings;
  tally_named_output *outputs;
  int32_t noutputs;
  tally_names output_names;
  bool reordered; /* the option `outputs` lists them in another order, so only names are clear */
  tally_plan_key keys[TALLY_MAX_DIMS];
  int32_t nkeys;
  /* The condition of the `where` lines: an integer per element, or TALLY_NONE. The accumulators'
   * masks include it, so it is kept only if the plan has keys or is elementwise. */
  int32_t filter;

  tally_plan_requirement *requirements; /* in the order of their nodes */
  int32_t nrequirements;
  struct tally_guard
      *guard; /* against overflow in an element, or NULL; see language/overflow/guard.h */
  struct tally_totals *totals; /* against overflow in a sum, or NULL; see plan/totals.h */

  struct tally_compound *compound; /* NULL in an ordinary plan; see plan/compound.h */
  /* Of an elementwise plan: the compound plan that computes its intermediates, or NULL. */
  tally_plan *reductions;

  int32_t state_words;
  tally_word *empty_state;

  /* The program that feeds every accumulator in one pass. Its first `nloads` instructions fill
   * slots 0, 1, ... from the inputs, and nothing else writes those slots. Sink k is bundle k. */
  struct tally_program *program;
  int32_t nloads;
  tally_bundle *bundles;
  int32_t nbundles;
  bool computes_on_all; /* arithmetic reads every load, in three operations or more */
  int64_t cost;         /* of that pass, in the unit of ops/elementwise.h */

  /* A copy of the plan without accumulators, for tables and steps, which have their own sinks. Its
   * program leaves in a slot each per-element node that is a key, the filter, an output or an
   * operand of an accumulator. For a key with `bin` operands it leaves their `value` instead. */
  const struct tally_plan *evaluation;
  int32_t *slot_of; /* per node: that slot, or TALLY_NONE */
};

static inline bool tally_is_per_element(const tally_plan *plan, int32_t node) {
  return plan->nodes[node].level == TALLY_PER_ELEMENT;
}

/* If a node is `n == 0`, `n != 0` or `0 < n` for an integer n, that n. Otherwise TALLY_NONE. */
static inline int32_t tally_compared_with_zero(const tally_plan *plan, const tally_node *node) {
  const bool commutes = node->op == TALLY_OP_IEQ || node->op == TALLY_OP_INE;
  for (int i = 0; i < (commutes ? 2 : node->op == TALLY_OP_ILT); i++) {
    const tally_node *zero = &plan->nodes[node->arg[i]];
    if (zero->op == TALLY_OP_CONSTANT && zero->source == 0) return node->arg[1 - i];
  }
  return TALLY_NONE;
}

/* The cost of a node or an instruction. `ndims` counts for a lookup alone. */
static inline int tally_cost_of(tally_op op, int64_t source, int ndims) {
  return op == TALLY_OP_LOOKUP ? tally_lookup_cost(tally_lookup_kind(source), ndims)
                               : tally_op_cost(op);
}

/* The words that a call needs for the value of each node, followed by one state. */
static inline int64_t tally_call_words(const tally_plan *plan) {
  return (int64_t)plan->first[TALLY_NLEVELS] + plan->state_words;
}

/* Looks up an output, or fails with the nearest name. */
tally_status tally_find_output(const tally_names *outputs, const char *name, int32_t *number,
                               tally_error *error);

void tally_states_empty(const tally_plan *plan, tally_word *states, int64_t count);

/* Merges one whole state of the plan into another. */
void tally_state_merge(const tally_plan *plan, tally_word *into, const tally_word *from);

#endif
