#include "reference/answer.h"

#include "tools/oracle.h"
#include "tools/scalar.h"

#include <stdlib.h>

static int64_t key_of(const plan_key *key, const dataset_element *element) {
  const tally_value value = value_of(key->value, element);
  if (!key->is_bin) return value.integer;
  if (!(value.real >= key->low && value.real <= key->high)) return -1;
  const double bins = (double)key->count;
  return (int64_t)fmin(bins - 1, (value.real - key->low) * (bins / (key->high - key->low)));
}

/* Or -1, if the element is left out. */
static int64_t cell_of(const parsed_plan *plan, const tally_axes *axes,
                       const dataset_element *element) {
  if (!passes(plan->filter, element)) return -1;
  int64_t cell = 0;
  for (int a = 0; a < axes->count; a++)
    cell = cell * axes->extent[a] + element->position.index[axes->dimension[a]] - axes->origin[a];
  for (const plan_key *key = plan->keys; key < plan->keys + plan->nkeys; key++) {
    const int64_t number = key_of(key, element);
    if (number < 0 || number >= key->count) return -1;
    cell = cell * key->count + number;
  }
  return cell;
}

grouped_data group_by_cell(const dataset *data, const parsed_plan *plan, const tally_axes *axes) {
  int64_t cells = element_count(axes->count, axes->extent);
  for (int k = 0; k < plan->nkeys; k++) cells *= plan->keys[k].count;
  const grouped_data groups = {cells, test_array(data->count, sizeof(void *)),
                               test_array(cells + 1, sizeof(int64_t))};
  /* A counting sort: first[c] is the end of cell c, and then steps back to its start. */
  int64_t *cell = test_array(data->count, sizeof *cell);
  for (int64_t i = 0; i < data->count; i++) {
    cell[i] = cell_of(plan, axes, &data->elements[i]);
    if (cell[i] >= 0) groups.first[cell[i]]++;
  }
  for (int64_t c = 0; c < cells; c++) groups.first[c + 1] += groups.first[c];
  for (int64_t i = 0; i < data->count; i++)
    if (cell[i] >= 0) groups.members[--groups.first[cell[i]]] = &data->elements[i];
  return groups;
}

/* The elements of one cell that a reduction's own filter keeps, and its operands for each. */
typedef struct selection {
  const dataset_element **elements;
  int64_t *integers;
  double *x, *y, *w;
  int64_t count;
} selection;

static answer integer_answer(int64_t value) { return (answer){{(double)value, value}, ALL_BITS}; }

/* Every order of additions gives the same sum of modest multiples of 1/16. */
static answer real_sum(const selection *kept) {
  double magnitude = 0;
  bool sixteenths = true;
  for (int64_t i = 0; i < kept->count; i++) {
    magnitude += fabs(kept->x[i]);
    sixteenths &= 16 * kept->x[i] == floor(16 * kept->x[i]);
  }
  return (answer){{oracle_sum(kept->x, kept->count)},
                  sixteenths && magnitude < 0x1p48 ? ALL_BITS : 1e-13 * magnitude};
}

static answer real_product(const selection *kept) {
  quad product = 1;
  for (int64_t i = 0; i < kept->count; i++) product *= kept->x[i];
  return (answer){{(double)product}, 1e-15 * (double)kept->count * fabs((double)product)};
}

static answer integer_total(reduction kind, const selection *kept) {
  int64_t low = kind == PROD;
  quad real = low;
  for (int64_t i = 0; i < kept->count; i++) {
    const int64_t value = kept->integers[i];
    low = kind == SUM ? wrapping_add(low, value) : wrapping_multiply(low, value);
    real = kind == SUM ? real + value : value && real != 0 ? real * value : 0;
  }
  return (answer){{(double)real, low}, ALL_BITS, .is_total = true};
}

static answer count_truths(reduction kind, const selection *kept) {
  int64_t truths = 0;
  for (int64_t i = 0; i < kept->count; i++) truths += kept->x[i] != 0;
  return integer_answer(kind == COUNT_IF ? truths
                        : kind == ANY    ? truths > 0
                                         : truths == kept->count);
}

static bool comes_first(const tally_position *a, const tally_position *b) {
  for (int d = 0; d < TALLY_MAX_DIMS; d++)
    if (a->index[d] != b->index[d]) return a->index[d] < b->index[d];
  return a->block_id < b->block_id;
}

static bool beats(tally_value a, tally_value b, bool is_real, bool lowest) {
  if (!is_real) return lowest ? a.integer < b.integer : a.integer > b.integer;
  if (isnan(a.real) || isnan(b.real)) return !isnan(b.real);
  return lowest ? is_below(a.real, b.real) : is_below(b.real, a.real);
}

static answer extreme(bool is_real, bool lowest, const selection *kept) {
  answer best = integer_answer(lowest ? INT64_MAX : INT64_MIN);
  if (is_real) best.value.real = lowest ? INFINITY : -INFINITY;
  for (int64_t i = 0; i < kept->count; i++) {
    const tally_value value = {kept->x[i], kept->integers[i]};
    if (beats(best.value, value, is_real, lowest)) continue;
    if (!best.winner || beats(value, best.value, is_real, lowest) ||
        comes_first(&kept->elements[i]->position, &best.winner->position))
      best = (answer){value, ALL_BITS, kept->elements[i]};
  }
  return best;
}

static answer higher_moment(const definition *wanted, const selection *kept) {
  const oracle_shape shape = oracle_shape_of(kept->x, kept->w, kept->count);
  const oracle_value right = wanted->kind == SKEW       ? shape.skew
                             : wanted->kind == KURTOSIS ? shape.kurtosis
                             : wanted->order == 3       ? shape.third
                                                        : shape.fourth;
  return (answer){{right.value}, shape.extreme ? ANY_VALUE : right.tolerance};
}

static answer moment(const definition *wanted, const selection *kept) {
  for (int64_t i = 0; i < kept->count; i++) {
    kept->y[i] = value_of(wanted->y, kept->elements[i]).real;
    kept->w[i] = wanted->weight ? value_of(wanted->weight, kept->elements[i]).real : 1;
  }
  bool none_positive = true;
  for (int64_t i = 0; i < kept->count; i++) none_positive &= kept->w[i] <= 0;
  for (int64_t i = 0; none_positive && i < kept->count; i++) kept->w[i] = -kept->w[i];
  if (wanted->kind == SKEW || wanted->kind == KURTOSIS || wanted->order > 2)
    return higher_moment(wanted, kept);
  const oracle_moments moments = oracle_moments_of(kept->x, kept->y, kept->w, kept->count);
  const double sigma = sqrt(moments.var_x);
  if (wanted->kind == MEAN) return (answer){{moments.mean_x}, oracle_mean_tolerance(&moments)};
  if (wanted->kind == STD) return (answer){{sigma}, MOMENT_TOLERANCE * sigma};
  if (wanted->kind == CORR) return (answer){{oracle_correlation(&moments).value}, MOMENT_TOLERANCE};
  return (answer){{moments.cov}, oracle_cov_tolerance(&moments)};
}

/* `kept` is room for the work. */
static answer reduce(const definition *wanted, const grouped_data *groups, int64_t cell,
                     selection *kept) {
  if (wanted->kind == AT) {
    const dataset_element *winner = reduce(wanted->position, groups, cell, kept).winner;
    return (answer){winner ? value_of(wanted->x, winner) : (tally_value){NAN, INT64_MIN}, ALL_BITS};
  }
  kept->count = 0;
  for (int64_t i = groups->first[cell]; i < groups->first[cell + 1]; i++) {
    if (!passes(wanted->filter, groups->members[i])) continue;
    const tally_value value = value_of(wanted->x, groups->members[i]);
    kept->elements[kept->count] = groups->members[i];
    kept->integers[kept->count] = value.integer;
    kept->x[kept->count++] = value.real;
  }
  const bool is_real = wanted->x->is_real;
  switch (wanted->kind) {
  case SUM: return is_real ? real_sum(kept) : integer_total(SUM, kept);
  case PROD: return is_real ? real_product(kept) : integer_total(PROD, kept);
  case COUNT_IF:
  case ANY:
  case ALL: return count_truths(wanted->kind, kept);
  case MIN:
  case ARGMIN: return extreme(is_real, true, kept);
  case MAX:
  case ARGMAX: return extreme(is_real, false, kept);
  case MEAN:
  case VAR:
  case STD:
  case COV:
  case CORR:
  case MOMENT:
  case SKEW:
  case KURTOSIS: return moment(wanted, kept);
  default: abort();
  }
}

static answer formula(const parsed_plan *plan, const definition *wanted, const grouped_data *groups,
                      int64_t cell, selection *kept) {
  for (definition *used = plan->definitions; used < wanted; used++)
    if (used->in_formula && used->kind != NO_REDUCTION)
      used->outcome.constant = reduce(used, groups, cell, kept).value;
  return (answer){value_of(wanted->value, NULL), ALL_BITS};
}

answer *answers_of(const parsed_plan *plan, const definition *output, const grouped_data *groups) {
  answer *answers = test_array(groups->cells, sizeof *answers);
  const size_t mark = test_mark();
  const int64_t most = groups->first[groups->cells];
  double *reals = test_array(3 * most, sizeof *reals);
  selection kept = {test_array(most, sizeof(void *)), test_array(most, sizeof(int64_t)), reals,
                    reals + most, reals + 2 * most};
  for (int64_t cell = 0; cell < groups->cells; cell++)
    answers[cell] = output->kind == NO_REDUCTION ? formula(plan, output, groups, cell, &kept)
                                                 : reduce(output, groups, cell, &kept);
  test_release(mark);
  return answers;
}
