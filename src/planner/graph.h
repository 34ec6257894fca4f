/* The expression graph while it is built. Asking twice for the same node gives the same number, so
 * common subexpressions and reductions exist once, and operations on constants are folded. */
#ifndef TALLY_PLANNER_GRAPH_H
#define TALLY_PLANNER_GRAPH_H

#include "plan/requirements.h"
#include "planner/bounds.h"
#include "planner/compiler.h"

/* One use of bin() or logbin(): its node, and those of lo, hi and n, of the width of a linear bin,
 * and of the real that is binned. */
typedef struct tally_binning {
  int32_t node, bounds[3], step, x;
  tally_ends ends;
  tally_bin_operands operands;
  tally_edges edges;
  int32_t stage, depth; /* after which the edges are known, as in a tally_domain */
  bool fetches;         /* its edges are uneven, and its node is per element */
} tally_binning;

/* A column at an offset from each element. */
typedef struct tally_neighbour {
  int32_t column, offset[TALLY_MAX_DIMS];
} tally_neighbour;

typedef struct tally_graph {
  tally_compiler *compiler;
  const tally_schema *schema;
  tally_hash layout;             /* of the caller's schema */
  struct tally_staging *staging; /* NULL in an ordinary plan */
  int16_t site;                  /* of the reduction that is being applied */
  struct tally_facts *facts;     /* see planner/integers.c */
  int32_t nfacts;
  bool exact, elementwise; /* the plan's options */
  /* Whether an integer sum or product has been met, and whether the text is being bound for the
   * extended plan of plan/totals.h. */
  bool has_totals, extends;
  tally_node *nodes;
  tally_place *places;   /* per node: where the text first asked for it */
  unsigned char *widths; /* per node: see tally_graph_is_f32 */
  tally_bounds *bounds;  /* per node: what the types of the columns and the constants allow */
  tally_place place;     /* of the operator or function that is being applied */
  int32_t count;
  int32_t *table; /* open addressing; an entry is a node's number plus 1 */
  size_t table_size;
  tally_binning *binnings;
  int32_t nbinnings;
  tally_neighbour *neighbours; /* see tally_graph_read_by */
  int32_t nneighbours;
  struct tally_shifted_node *shifted; /* these belong to language/neighbours.c */
  int32_t shifted_room, nshifts, ncopied;
} tally_graph;

/* What a load reads. Its `source` is a column, or ~n for entry n of `neighbours`. */
static inline tally_neighbour tally_graph_read_by(const tally_graph *graph,
                                                  const tally_node *load) {
  return load->source < 0 ? graph->neighbours[~load->source]
                          : (tally_neighbour){(int32_t)load->source};
}

static inline const tally_column *tally_graph_column(const tally_graph *graph,
                                                     const tally_node *load) {
  return &graph->schema->columns[tally_graph_read_by(graph, load).column];
}

/* A row of ops/elementwise.h. */
typedef struct tally_op_info {
  const char *spelling;
  int32_t arity;
  bool takes_real, gives_real, gives_truth;
} tally_op_info;

extern const tally_op_info tally_op_table[TALLY_NOPS];

/* The operation with this spelling, arity and kind of operands, or TALLY_NONE. */
int tally_op_find(tally_text spelling, int32_t arity, bool real);

/* Whether the graph may swap the operands. */
bool tally_op_commutes(tally_op op);

int32_t tally_graph_leaf(tally_graph *graph, tally_op op, bool real, int64_t source);
int32_t tally_graph_real(tally_graph *graph, double value);
int32_t tally_graph_integer(tally_graph *graph, int64_t value);

/* The operands must be of the kind that the operation takes. */
int32_t tally_graph_unary(tally_graph *graph, tally_op op, int32_t a);
int32_t tally_graph_binary(tally_graph *graph, tally_op op, int32_t a, int32_t b);
int32_t tally_graph_ternary(tally_graph *graph, tally_op op, int32_t a, int32_t b, int32_t c);
int32_t tally_graph_select(tally_graph *graph, int32_t condition, int32_t a, int32_t b);

/* A word of a table in the target's memory, for each element: see tally_fetch. `address` and `last`
 * must be the same throughout a block. */
int32_t tally_graph_fetch(tally_graph *graph, bool real, int32_t address, int32_t index,
                          int32_t last);

/* Adds an operation that also has a `source`: the number of the last bin for BIN, or one of the
 * values in bounds.h. It sets the node's level. */
int32_t tally_graph_operation(tally_graph *graph, tally_node node);

/* Adds a node without folding it, unless the graph has an equal one. */
int32_t tally_graph_intern(tally_graph *graph, tally_node node);

/* Adds a node without folding it, even if the graph has an equal one. */
int32_t tally_graph_append(tally_graph *graph, tally_node node);

/* Extends the marks, one for each node, to all that the marked nodes are computed from. */
void tally_graph_mark_operands(const tally_graph *graph, bool *marked);

/* Notes a use of bin(), so that results can remember the parameters of its bounds. */
void tally_graph_note_binning(tally_graph *graph, tally_binning binning);

/* The number of the binning whose node this is, or TALLY_NONE. */
int32_t tally_graph_find_binning(const tally_graph *graph, int32_t node);

/* The operation of `node`, on other operands. */
int32_t tally_graph_with_operands(tally_graph *graph, int32_t node, const int32_t arg[3]);

/* Returns a node that has `value`, and makes a call fail unless `condition` holds. A constant
 * condition is checked at once, and one that varies by element is not checked. TALLY_INTEGER_FITS
 * may also be required of readings: planner/integers.c then marks the outputs that do not meet
 * it. */
int32_t tally_graph_require(tally_graph *graph, int32_t value, int32_t condition,
                            tally_requirement requirement, tally_place place);

/* Whether the node is an f32 column, or only picks among the values of such and changes signs. */
bool tally_graph_is_f32(const tally_graph *graph, int32_t node);

/* Returns a per-element node with the same value. Sinks read whole tiles, so a constant or a
 * parameter has to be copied into a slot. */
int32_t tally_graph_per_element(tally_graph *graph, int32_t node);

/* An accumulator is an ACCUMULATOR node whose operands are its mask and its value, and whose source
 * is its primitive. A reading is a READING node whose operands are the accumulator and the extras
 * that it needs, and whose source is a tally_reading_kind. Any of `mask`, `value`, `a` and `b` may
 * be TALLY_NONE. */
int32_t tally_graph_accumulator(tally_graph *graph, tally_primitive primitive, int32_t mask,
                                int32_t value);
int32_t tally_graph_reading(tally_graph *graph, tally_reading_kind kind, int32_t accumulator,
                            int32_t a, int32_t b);

/* The exact sum of `factor` times the factors of `base`, which is its third operand: an exact sum,
 * a count, or TALLY_NONE. A reading's `a` may be another such sum. */
int32_t tally_graph_exact(tally_graph *graph, int32_t mask, int32_t base, int32_t factor);

/* Adds an accumulator with the primitive and mask of another, but a different value. The other
 * becomes its third operand, which keeps it distinct from any that the text asks for. */
int32_t tally_graph_companion(tally_graph *graph, int32_t accumulator, int32_t value);

static inline bool tally_graph_is_constant(const tally_graph *graph, int32_t node) {
  return graph->nodes[node].op == TALLY_OP_CONSTANT;
}

/* Whether the node is the same throughout each block. */
static inline bool tally_graph_is_uniform(const tally_graph *graph, int32_t node) {
  return graph->nodes[node].level <= TALLY_PER_BLOCK;
}

#endif
