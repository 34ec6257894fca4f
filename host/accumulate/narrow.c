/* Finds each kind of extreme from the ranges of pieces of a column. */
#include "host/accumulate/narrow.h"

#include "jobs/inputs.h"

/* A piece is long enough to repay folding its vectors, and short enough to search again. A search
 * ends at a few elements. */
enum { PIECE_BYTES = 4096, FEW_ELEMENTS = 4 * TALLY_GROUP };

static const tally_node *value_of(const tally_plan *plan, const tally_accumulator *accumulator) {
  return &plan->nodes[accumulator->operands[TALLY_VALUE]];
}

/* The narrow input whose extremes decide an accumulator, or TALLY_NONE. */
static int32_t input_of(const tally_plan *plan, const tally_accumulator *accumulator) {
  const int32_t primitive = accumulator->form.primitive;
  int32_t node = TALLY_NONE;
  if (accumulator->only_tested)
    node = tally_compared_with_zero(plan, value_of(plan, accumulator));
  else if (primitive == TALLY_RANGE || primitive == TALLY_ARGMIN || primitive == TALLY_ARGMAX)
    node = accumulator->operands[TALLY_VALUE];
  if (node == TALLY_NONE || accumulator->operands[TALLY_MASK] != TALLY_NONE ||
      plan->nodes[node].op != TALLY_OP_LOAD)
    return TALLY_NONE;
  const int32_t input = (int32_t)plan->nodes[node].source;
  const int size = tally_type_size(plan->inputs[input].declared.type);
  return size < (int)sizeof(tally_word) ? input : TALLY_NONE;
}

bool tally_plan_is_narrow(const tally_plan *plan) {
  for (int32_t a = 0; a < plan->naccumulators; a++)
    if (input_of(plan, &plan->accumulators[a]) == TALLY_NONE) return false;
  return plan->naccumulators && !tally_inputs_computed(plan);
}

bool tally_narrow_open(tally_narrow_block *block) {
  const tally_plan *plan = block->plan;
  tally_nest nest;
  tally_inputs_nest(plan, &block->info, &nest);
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const int32_t input = input_of(plan, &plan->accumulators[a]);
    const int64_t *strides = tally_input_view(plan, &block->info, input).strides;
    if (strides[nest.dimension[0]] != tally_type_size(plan->inputs[input].declared.type) ||
        tally_nest_gaps(&nest, strides))
      return false;
  }
  block->in_index_order = true;
  for (int l = 1; l < nest.depth; l++)
    block->in_index_order &= nest.dimension[l] < nest.dimension[l - 1];
  return true;
}

typedef struct column {
  const tally_narrow_block *block;
  const char *data;
  tally_type type;
  int64_t size, piece; /* the bytes of an element, and the elements of a piece */
} column;

typedef struct range {
  tally_word codes[TALLY_RANGE_WORDS];
} range;

static range range_of(const column *c, int64_t first, int64_t end) {
  range r;
  c->block->kernels->narrow_range[c->type](
      r.codes, c->data + (first - c->block->info.start) * c->size, end - first);
  return r;
}

/* Whether `op`, one of those of tally_compared_with_zero, holds for any element. If the integers
 * are read as unsigned, a zero is their minimum. */
static bool holds_for_any(column c, tally_op op, tally_share elements) {
  if (op != TALLY_OP_ILT) c.type = c.size == 1 ? TALLY_U8 : c.size == 2 ? TALLY_U16 : TALLY_U32;
  const bool maximum = op != TALLY_OP_IEQ;
  for (int64_t i = elements.first; i < elements.end; i += c.piece) {
    const range r = range_of(&c, i, tally_min(i + c.piece, elements.end));
    const int64_t code = r.codes[maximum ? TALLY_RANGE_MAX : TALLY_RANGE_MIN].integer;
    if ((tally_order_decode(code, false, maximum).integer > 0) == maximum) return true;
  }
  return false;
}

/* Some elements that include the one with the best code and the lowest index, or none if that
 * cannot beat the state. `end` is TALLY_RANGE_MIN or TALLY_RANGE_MAX. */
static tally_share find_best(const column *c, int end, tally_share elements,
                             const tally_word *state) {
  const bool first_wins = c->block->in_index_order;
  int64_t best = INT64_MAX;
  tally_share found = {0};
  for (int64_t i = elements.first; i < elements.end; i += c->piece) {
    const tally_share piece = {i, tally_min(i + c->piece, elements.end)};
    const int64_t code = range_of(c, piece.first, piece.end).codes[end].integer;
    if (code < best) best = code, found = piece;
    if (code == best && !first_wins) found.end = piece.end;
  }
  if (!tally_position_may_lose_to(state, best)) return (tally_share){0};
  while (first_wins && found.end - found.first > FEW_ELEMENTS) {
    const int64_t middle = found.first + tally_whole_groups((found.end - found.first) / 2);
    if (range_of(c, found.first, middle).codes[end].integer == best)
      found.end = middle;
    else
      found.first = middle;
  }
  return found;
}

tally_share tally_narrow_add(const tally_narrow_block *block, const tally_accumulator *accumulator,
                             tally_share elements, tally_word *state) {
  const tally_plan *plan = block->plan;
  const tally_form *form = &accumulator->form;
  const int32_t input = input_of(plan, accumulator);
  const tally_type type = plan->inputs[input].declared.type;
  const int64_t size = tally_type_size(type);
  const column c = {block, tally_input_view(plan, &block->info, input).data, type, size,
                    PIECE_BYTES >> __builtin_ctzll(size)};
  state += accumulator->offset;
  if (accumulator->only_tested) {
    if (!state->integer)
      state->integer = holds_for_any(c, value_of(plan, accumulator)->op, elements);
  } else if (form->primitive == TALLY_RANGE) {
    const range r = range_of(&c, elements.first, elements.end);
    tally_range_state_merge(form, NULL, state, r.codes);
  } else {
    const int end = form->primitive == TALLY_ARGMAX ? TALLY_RANGE_MAX : TALLY_RANGE_MIN;
    return find_best(&c, end, elements, state);
  }
  return (tally_share){0};
}
