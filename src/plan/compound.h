/* A compound plan: one with several tables, several stages, or arithmetic between tables.
 *
 * Back ends run only ordinary plans, which have one table and one stage. So the reductions of a
 * compound plan are divided among ordinary plans, its parts. The tally_plan that holds them has no
 * accumulators. Its nodes are the arithmetic on the parts' readings, which the host evaluates for
 * each cell (api/compound/cells.c). Values pass between the two in both directions:
 *
 *   - An intermediate is a finished value or table that later stages use for each element, such as
 *     the mean in sum(x - mean(x)). Parts get it as hidden parameters, after the schema's own.
 *   - A reduction of a table, such as max(density), is a part whose elements are that table's
 *     cells. The host runs it, and supplies its operands as hidden columns. */
#ifndef TALLY_PLAN_COMPOUND_H
#define TALLY_PLAN_COMPOUND_H

#include "plan/requirements.h"

/* The keys of a table, outermost first, as entries of the plan's list. Table 0 has none, and is
 * that of single values. Kept axes come before the keys of every table. */
typedef struct tally_table {
  int32_t nkeys;
  int32_t keys[TALLY_MAX_DIMS];
  int64_t cells;
} tally_table;

/* Whether the keys of `outer` are the first of those of `inner`, or all of them. */
static inline bool tally_table_within(const tally_table *outer, const tally_table *inner) {
  for (int32_t k = 0; k < outer->nkeys; k++)
    if (k >= inner->nkeys || outer->keys[k] != inner->keys[k]) return false;
  return true;
}

/* What a reduction runs over, and when. */
typedef struct tally_domain {
  int32_t table; /* that it fills */
  int32_t over;  /* the table whose cells it reduces, or 0 for the call's elements */
  /* Elements are reduced in this stage, counted from 1. Cells are reduced after it, in the order of
   * `depth`, which counts the reductions of tables that are nested in this one. */
  int32_t stage, depth;
  bool
      running; /* for cumsum(): each cell starts from the state of the one before on its last key */
} tally_domain;

static inline bool tally_same_domain(const tally_domain *a, const tally_domain *b) {
  return a->table == b->table && a->over == b->over && a->stage == b->stage &&
         a->depth == b->depth && a->running == b->running;
}

typedef struct tally_intermediate {
  int32_t node, table;
  int32_t stage; /* the one after which it is known; 0 if it needs no data */
  bool per_axis; /* it has a table for each index of the kept axes */
  /* The parameter that receives its value. If it is `fetched`, that receives its address on the
   * target instead, and the next one the number of its last word. */
  int32_t param;
  bool fetched;
  /* The call fails, for not meeting the requirement, unless this node is TALLY_NONE or holds in
   * every cell. */
  int32_t valid;
  tally_requirement requirement;
  int32_t line, column;
  /* If not 0, `node` is the first EDGE of some uneven bins, and each cell has this many edges. */
  int64_t edges;
} tally_intermediate;

/* The quantiles of one expression, which are found by radix selection. In each round, the part
 * makes a histogram of some bits of the values whose higher bits match a quantile's so far. Its
 * last key is that histogram's bin. api/compound/search.c chooses the bin for the next round. */
typedef struct tally_search {
  int32_t count;
  int32_t *probabilities; /* a per-call node of the compound plan for each quantile */
  bool real, weighted;
  int32_t param; /* the first of the hidden parameters below */
  bool fetched;  /* the prefixes are in a table, with `count` words for each cell */
} tally_search;

/* A value is in the histogram of quantile q if `bits >> PREFIX_SHIFT` is q's prefix. Its bin is
 * then q's first, plus `bits >> DIGIT_SHIFT & DIGIT_MASK`. After FIRST_BINS come the prefixes, or
 * the address of their table and the number of its last word. */
enum {
  TALLY_SEARCH_PREFIX_SHIFT,
  TALLY_SEARCH_DIGIT_SHIFT,
  TALLY_SEARCH_DIGIT_MASK,
  TALLY_SEARCH_FIRST_BINS
};

/* The outputs of a search's part, for each bin. */
enum { TALLY_BIN_WEIGHT, TALLY_BIN_LEAST, TALLY_BIN_GREATEST };

typedef struct tally_part {
  tally_plan plan; /* its outputs are the readings that the compound plan uses */
  tally_domain domain;
  tally_search *search; /* or NULL */
  /* If the part has spread keys and only real sums, the same for all offsets at once; otherwise it
   * has no keys. Its states are the part's, but the values are not yet multiplied by their shares,
   * and the spread keys are known only by their `bin` operands. */
  tally_plan deposit;
} tally_part;

/* The `source` of a compound plan's READING node is the number of one of these. */
typedef struct tally_link {
  int32_t part;
  /* An output of the part's extended plan. For a search it is a quantile, or TALLY_NONE to ask
   * whether the quantiles exist. */
  int32_t output;
} tally_link;

typedef struct tally_compound {
  tally_plan_key *keys; /* their `edges` name nodes of the compound plan, and `node` is unused */
  tally_table *tables;
  int64_t cells;      /* of all tables, and at least 1 */
  int32_t most_keys;  /* of a table, or of a search's part */
  tally_edges *edges; /* by the `source` of EDGE nodes */
  /* Likewise, where a result keeps the cache of tally_edge, and the words of all those caches. */
  int64_t *edge_caches, edge_cache_words;
  tally_link *links;
  /* In the order in which they run: by stage, with those of elements first, and among these the
   * searches last. */
  tally_part *parts;
  int32_t nparts, nstages;
  /* A list (plan/joint.h). Of those with a part in common, the smaller come first. */
  struct tally_joint *joints;
  tally_intermediate *intermediates;
  int32_t nintermediates;

  int32_t first_hidden_param, nparams;
  int32_t first_hidden_column;
  int32_t *hidden_columns; /* the node that each takes its values from */

  /* The number of an element's cell among the kept axes is the sum of its indices times a pitch
   * each, plus an offset. This is the first of those hidden parameters, or TALLY_NONE. */
  int32_t axis_params;
  /* The plan to use with kept axes, if that is not this one. It differs in that even a single value
   * is fetched from a table, since each kept index has its own. */
  tally_plan *along_axes;
} tally_compound;

static inline int64_t tally_intermediate_cells(const tally_compound *compound,
                                               const tally_intermediate *intermediate,
                                               int64_t axis_cells) {
  return compound->tables[intermediate->table].cells * (intermediate->per_axis ? axis_cells : 1);
}

static inline int64_t tally_intermediate_words(const tally_compound *compound,
                                               const tally_intermediate *intermediate,
                                               int64_t axis_cells) {
  return tally_intermediate_cells(compound, intermediate, axis_cells) *
         tally_max(intermediate->edges, 1);
}

/* The end of the parts from `first` on that reduce the elements in one stage. A part that reduces
 * cells is alone. */
static inline int32_t tally_pass_end(const tally_compound *compound, int32_t first) {
  const tally_domain *domain = &compound->parts[first].domain;
  int32_t end = first + 1;
  while (!domain->over && end < compound->nparts && !compound->parts[end].domain.over &&
         compound->parts[end].domain.stage == domain->stage)
    end++;
  return end;
}

/* Whether a plan must see its data more than once. */
static inline bool tally_is_staged(const tally_plan *plan) {
  const tally_compound *c = plan->compound;
  for (int32_t p = 0; c && p < c->nparts; p++)
    if (!c->parts[p].domain.over && (c->parts[p].search || c->parts[p].domain.stage > 1))
      return true;
  return false;
}

#endif
