/* The meaning of expressions: each becomes a term, a node of the graph with its type. */
#ifndef TALLY_LANGUAGE_TERM_H
#define TALLY_LANGUAGE_TERM_H

#include "language/syntax.h"
#include "planner/graph.h"

typedef enum tally_term_type {
  TALLY_TERM_REAL,
  TALLY_TERM_INTEGER,
  TALLY_TERM_TRUTH,    /* an integer that is 0 or 1 */
  TALLY_TERM_UNSIGNED, /* a u64 that may be 2^63 or more; its node has the same 64 bits */
  /* A constant from 2^63 to 2^64 - 1. Arithmetic with signed integers takes it as a real. */
  TALLY_TERM_HUGE,
  TALLY_TERM_WIDENED, /* arithmetic on a u64: an integer that may wrap, and is a u64 when used */
  TALLY_TERM_ARRAY,   /* an array parameter; see arrays.h */
  TALLY_TERM_LIST,    /* [a, b, c], which only bin() takes */
  TALLY_TERM_WORD,    /* the last argument of a bin, such as `clamp` */
  TALLY_TERM_POSITION
} tally_term_type;

/* What a term depends on as written, whatever the graph has simplified away. */
enum {
  TALLY_USES_ELEMENT = 1,
  TALLY_USES_BLOCK = 2,
  TALLY_USES_REDUCTION = 4,
  TALLY_USES_CELL = 8, /* the number of a table's cell along a key */
  TALLY_USES_EDGES = 16,
  TALLY_USES_SPREAD = 32 /* a spread key, which has no one value for an element */
};

typedef struct tally_term {
  int32_t node;
  tally_term_type type;
  unsigned uses;
  tally_place place;
  /* Whether the integer may have overflowed 64 bits. If so, `estimate` is the node of the same
   * arithmetic on reals. See integers.c. */
  bool may_wrap;
  int32_t estimate;
  /* These describe the outermost call, and are 0 after any other operation. */
  tally_combiner combiner; /* of a reduction: how it combines with an array's contents */
  int64_t bins;            /* of bin(): their number, or TALLY_NONE if it is not a constant */
  int32_t order;           /* of spread() */
  int32_t list;            /* of a LIST: its expression */

  /* The rest is for compound plans; see mixing.h. A finished term has a value for each cell of
   * `table`, and a varying one needs its element's cell there. `keys` has a bit for each key whose
   * cell's number it uses. `stage` and `depth` are those of its last reduction. */
  int32_t table;
  int32_t stage, depth;
  uint64_t keys;
  const struct tally_term *as_cell;
} tally_term;

/* What applies to the reductions of a group. */
typedef struct tally_scope {
  tally_term filter; /* if `filtered` */
  bool filtered;
  bool narrowed;        /* some of the filter does not apply to the whole plan */
  uint64_t tested_keys; /* that such a condition is computed from, as in tally_term */
  int32_t table;
  int32_t stage; /* the one after which its filter and keys are known */
} tally_scope;

/* An operator or a function, applied to terms. */
typedef struct tally_application {
  tally_graph *graph;
  const tally_token *token;
  int32_t nargs;
  tally_term arg[TALLY_MAX_ARGUMENTS];
  const tally_term *filter;      /* after `where` in the call, or NULL */
  const tally_term *plan_filter; /* of the `where` lines and groups that apply, or NULL */
  const tally_scope *scope;
  /* For a bin: what its last argument said, which `arg` leaves out; the items of its list, if it
   * has one; and the count after `into`, if it has an array and is a key. */
  tally_ends ends;
  const tally_term *items, *cells;
  int32_t nitems;
  const tally_term *share; /* for a sum or a count in a table with spread keys, or NULL */
} tally_application;

typedef tally_term tally_apply_fn(const tally_application *call);

/* ---- term.c: conversions, which refuse positions ---- */

/* The term for a node, with the node's type and no `uses`. */
tally_term tally_term_of(const tally_graph *graph, int32_t node);

/* A real, or an integer of any type but HUGE, which may have wrapped. */
tally_term tally_as_operand(tally_graph *graph, tally_term term);
/* A real, or a signed or unsigned integer. */
tally_term tally_as_number(tally_graph *graph, tally_term term);
int32_t tally_as_real(tally_graph *graph, tally_term term);
/* An integer that is nonzero where the term is. */
tally_term tally_as_condition(tally_graph *graph, tally_term term);
/* 1 where the term is nonzero, and where it is zero. */
tally_term tally_as_truth(tally_graph *graph, tally_term term);
tally_term tally_negation(tally_graph *graph, tally_term term);
/* The condition that holds where both do. Either may be NULL; if both are, the node is TALLY_NONE.
 */
tally_term tally_conjunction(tally_graph *graph, const tally_term *a, const tally_term *b);

/* ---- operators.c: the caller sets `uses` and `place` in what these return ---- */

tally_term tally_apply_operator(const tally_application *call);
tally_term tally_apply_power(const tally_application *call);
/* The row of ops/elementwise.h with this spelling that suits the arguments. */
tally_term tally_apply_table(const tally_application *call, tally_text spelling);

/* ---- integers.c ---- */

/* Folds + - * << and abs of integer constants without overflow. Returns false for anything else. */
bool tally_fold_integers(const tally_application *call, int op, tally_term *folded);
/* An operation of the table on integers of any type. A unary one has its operand twice. */
tally_term tally_apply_to_integers(tally_graph *graph, tally_op op, tally_term a, tally_term b);
tally_term tally_select_integers(tally_graph *graph, int32_t condition, tally_term a, tally_term b);
/* int() of a real. */
tally_term tally_truncated(tally_graph *graph, int32_t real);
/* `value & mask`, for a mask that is not negative. Overflow in the value does no harm. */
int32_t tally_masked(tally_graph *graph, tally_term value, int32_t mask);
/* The estimate for an integer operation that may overflow: the same operation on reals. */
int32_t tally_estimate(tally_graph *graph, tally_op op, tally_term a, tally_term b);
/* These take a term that may have wrapped. The first gives a condition that holds if it has not.
 * The second gives its true value as a real. The third gives the integer, and requires that it has
 * not wrapped. */
int32_t tally_is_true_value(tally_graph *graph, tally_term term);
int32_t tally_unwrapped(tally_graph *graph, tally_term term);
tally_term tally_checked(tally_graph *graph, tally_term term);

/* ---- remainders.c ---- */

/* MOD or FMOD of an integer by a real. */
tally_term tally_integer_remainder(tally_graph *graph, tally_op op, tally_term dividend,
                                   int32_t divisor);

/* ---- unsigned.c ---- */

static inline bool tally_is_unsigned(tally_term term) {
  return term.type == TALLY_TERM_UNSIGNED || term.type == TALLY_TERM_HUGE ||
         term.type == TALLY_TERM_WIDENED;
}

/* Whether an integer is known to be from 0 to 2^64 - 1, and to be all in its node's bits. */
bool tally_is_u64(const tally_graph *graph, tally_term term);
/* The term for a node whose bits are a u64. It is an ordinary integer if it is below 2^63. */
tally_term tally_unsigned_term(const tally_graph *graph, int32_t node);
/* An integer of any type as a signed one that may have wrapped. */
tally_term tally_widened(tally_graph *graph, tally_term term);
/* An integer of any type as one that has not wrapped, and is not WIDENED. */
tally_term tally_narrowed(tally_graph *graph, tally_term term);
/* As tally_apply_to_integers, where an operand is unsigned. */
tally_term tally_apply_to_unsigned(tally_graph *graph, tally_op op, tally_term a, tally_term b);

/* ---- bins.c ---- */

tally_term tally_apply_bin(const tally_application *call);
/* An integer that is negative where `node` is computed from a bin() of an element outside its
 * bounds, or TALLY_NONE if it is computed from no bin(). */
int32_t tally_outside_bins(tally_graph *graph, int32_t node);

/* ---- synonyms.c ---- */

/* What to write for a function of another language, or NULL. */
const char *tally_synonym(tally_text function);

/* ---- functions.c ---- */

tally_term tally_apply_function(const tally_application *call);

/* Whether the expression calls a reduction or cumsum(). */
bool tally_calls_reduction(const tally_expression *expression);

/* Whether the language has a function of this name. */
bool tally_is_function(tally_text name);

/* A function that is not a row of ops/elementwise.h. */
typedef struct tally_function {
  const char *name;
  int32_t fewest, most; /* arguments */
  tally_apply_fn *apply;
  tally_combiner combiner;
  bool weighted;   /* its last, optional argument is a weight */
  bool keeps_type; /* it is weighted, and yet takes its first argument as an integer if it is one */
  bool gives_position;
  bool shares;  /* it takes the application's `share` */
  bool unmixed; /* `apply` takes its arguments as they are, and not from tally_apply_mixed */
} tally_function;

/* ---- reductions.c ---- */

/* The list ends with a NULL name. */
extern const tally_function tally_reductions[];
extern const tally_function tally_sum_function, tally_count_function;

/* ---- keys.c ---- */

/* Makes one key of a `by` line. `count` is what follows `into`, or NULL. */
tally_plan_key tally_bind_key(tally_graph *graph, const tally_syntax *syntax,
                              const tally_statement *statement, tally_term key,
                              const tally_term *count);

#endif
