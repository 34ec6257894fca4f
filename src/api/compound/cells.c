/* Evaluates a compound plan's own nodes on the host, a cell at a time, and runs the parts that
 * reduce those cells. */
#include "api/call.h"
#include "api/compound/parts.h"
#include "plan/evaluate.h"
#include "plan/totals.h"

#include <string.h>

void tally_cell_at(const tally_compound *compound, int32_t table, int64_t number,
                   tally_cell *cell) {
  const tally_table *own = &compound->tables[table];
  for (int32_t k = own->nkeys - 1; k >= 0; k--) {
    const int64_t count = compound->keys[own->keys[k]].count;
    cell->key[own->keys[k]] = number % count;
    number /= count;
  }
  cell->axes = number;
}

/* The inverse, for any table whose keys the cell has. */
static int64_t number_in(const tally_compound *compound, int32_t table, const tally_cell *cell) {
  const tally_table *own = &compound->tables[table];
  int64_t number = cell->axes;
  for (int32_t k = 0; k < own->nkeys; k++)
    number = number * compound->keys[own->keys[k]].count + cell->key[own->keys[k]];
  return number;
}

const tally_word *tally_state_of_reading(const tally_result *result, int32_t node,
                                         const tally_cell *cell) {
  const tally_compound *compound = result->plain->compound;
  const int32_t part = compound->links[node].part;
  const tally_result *own = result->parts->list[part].result;
  return own->state +
         number_in(compound, compound->parts[part].domain.table, cell) * own->plan->state_words;
}

static tally_word read_quantile(const tally_result *result, int32_t node, const tally_cell *cell) {
  const tally_compound *compound = result->plain->compound;
  const tally_link link = compound->links[node];
  const tally_part *part = &compound->parts[link.part];
  const tally_quantile *all = result->parts->list[link.part].quantiles +
                              number_in(compound, part->domain.table, cell) * part->search->count;
  if (link.output == TALLY_NONE) return tally_word_integer(all->found);
  return all->found || !part->search->real ? all[link.output].value : tally_word_real(NAN);
}

static tally_word read_part(const tally_result *result, int32_t node, const tally_cell *cell) {
  const tally_link link = result->plain->compound->links[node];
  if (tally_part_of(result, link.part)->search) return read_quantile(result, node, cell);
  const tally_result *part = result->parts->list[link.part].result;
  return tally_result_reading(part, link.output, tally_state_of_reading(result, node, cell));
}

void tally_evaluate_cell(const tally_result *result, int32_t count, const tally_cell *cell) {
  const tally_plan *plan = result->plain;
  tally_word *values = result->values;
  for (int32_t i = 0; i < count; i++) {
    const int32_t n = result->needed[i];
    const tally_node *node = &plan->nodes[n];
    if (node->op == TALLY_OP_READING)
      values[n] = read_part(result, n, cell);
    else if (node->op == TALLY_OP_CELL)
      values[n].integer = cell->key[node->source];
    else if (node->op == TALLY_OP_EDGE)
      values[n].real =
          tally_edge(&plan->compound->edges[node->source], values, values[node->arg[1]].real,
                     values[node->arg[2]].real, values[node->arg[0]].integer,
                     result->parts->edge_caches + plan->compound->edge_caches[node->source]);
    else
      tally_evaluate_node(plan, n, NULL, values);
  }
}

/* ---- Reducing cells ---- */

static int32_t source_of(const tally_compound *compound, const tally_plan *part, int64_t input) {
  return compound->hidden_columns[part->inputs[input].column - compound->first_hidden_column];
}

/* Evaluates a part's per-element nodes for the cell that the result's `values` are of. */
static void evaluate_operands(const tally_result *result, const tally_result *part,
                              int64_t target) {
  const tally_plan *plan = part->plan;
  for (int32_t n = plan->first[TALLY_PER_ELEMENT]; n < plan->first[TALLY_PER_RESULT]; n++) {
    const tally_node *node = &plan->nodes[n];
    if (node->op == TALLY_OP_INDEX) {
      part->values[n].integer = target;
    } else if (tally_is_load(node)) {
      const tally_word word =
          result->values[source_of(result->plain->compound, plan, node->source)];
      part->values[n] = node->op == TALLY_OP_LOAD ? word : tally_word_real((double)word.integer);
    } else {
      tally_evaluate_node(plan, n, NULL, part->values);
    }
  }
}

static void add_cell(const tally_result *part, const tally_word *index, tally_word *state) {
  const tally_plan *plan = part->plan;
  for (const tally_accumulator *a = plan->accumulators, *end = a + plan->naccumulators; a < end;
       a++) {
    const int32_t mask = a->operands[TALLY_MASK];
    const int32_t value = a->operands[TALLY_VALUE];
    if (mask != TALLY_NONE && !part->values[mask].integer) continue;
    const tally_element element = {.tile = part->values,
                                   .slots = a->operands + TALLY_EXTRAS,
                                   .slot_words = 1,
                                   .index = index,
                                   .index_pitch = 1};
    if (!element.tile) __builtin_unreachable(); /* or GCC warns that there are no `extras` */
    tally_form_add(&a->form, a->pairs, state + a->offset,
                   value == TALLY_NONE ? tally_word_real(1) : part->values[value], element);
  }
}

/* Empties a part, and adds each cell of the table that it runs over. */
static void reduce_cells(const tally_result *result, int32_t number) {
  const tally_compound *compound = result->plain->compound;
  const tally_domain *domain = &compound->parts[number].domain;
  const tally_table *over = &compound->tables[domain->over];
  tally_result *part = result->parts->list[number].result;
  tally_result_clear(part);
  tally_result_extend(part);
  const tally_plan *plan = part->plan;
  tally_call_bind(plan, result->parts->params, part->values, NULL);
  tally_clear_marks(result->plain, result->needed);
  for (int32_t i = 0; i < plan->ninputs; i++) result->needed[source_of(compound, plan, i)] = true;
  const int32_t count = tally_list_marked(result->plain, result->needed);

  const int64_t bins = plan->nkeys ? part->grid.extent[part->grid.ndims - 1] : 1;
  tally_cell cell = {0};
  tally_word index[TALLY_MAX_DIMS];
  for (int64_t c = 0; c < result->grid.cells * over->cells; c++) {
    tally_cell_at(compound, domain->over, c, &cell);
    for (int32_t k = 0; k < over->nkeys; k++) index[k].integer = cell.key[over->keys[k]];
    const int64_t target = number_in(compound, domain->table, &cell);
    tally_evaluate_cell(result, count, &cell);
    evaluate_operands(result, part, target);
    const int64_t bin = plan->nkeys ? part->values[plan->keys[0].node].integer : 0;
    if (bin < 0) continue;
    tally_word *state = part->state + (target * bins + bin) * plan->state_words;
    if (domain->running && cell.key[over->keys[over->nkeys - 1]])
      memcpy(state, state - plan->state_words, plan->state_words * sizeof *state);
    add_cell(part, index, state);
  }
  tally_result_start(part, part->params);
}

void tally_complete_part(const tally_result *result, int32_t number) {
  const tally_part *part = tally_part_of(result, number);
  const tally_part_result *own = &result->parts->list[number];
  if (!part->domain.over) {
    if (!part->search) tally_result_extend(own->result);
    return;
  }
  if (!part->search) {
    reduce_cells(result, number);
    return;
  }
  for (tally_search_begin(result, number); own->searching; tally_search_narrow(result, number)) {
    tally_search_aim(result, number);
    tally_search_locate(result, number, result->parts->tables);
    reduce_cells(result, number);
  }
}

void tally_finish_parts(tally_result *result) {
  if (result->finished) return;
  const tally_plan *plan = result->plain;
  tally_result_bind(result, result->params);
  for (int32_t b = 0; b < plan->nbindings; b++)
    result->parts->params[plan->bindings[b].param] =
        tally_value_of(result->params[b], plan->bindings[b].declared.type == TALLY_F64);
  for (int32_t p = 0; p < plan->compound->nparts; p++) tally_complete_part(result, p);
  result->finished = true;
}
