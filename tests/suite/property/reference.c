#include "reference.h"

#include "tools/oracle.h"
#include "tools/scalar.h"

enum { SUM, PROD, COUNT, ANY, ALL, MIN, MAX, ARGMIN, ARGMAX, MEAN, VAR, STD, COV, KINDS };
static const char *const functions[KINDS] = {"sum", "prod", "count",  "any",    "all",
                                             "min", "max",  "argmin", "argmax", "mean",
                                             "var", "std",  "cov"};

reduction random_reduction(expression_source *source, const char *name) {
  test_random *random = source->random;
  reduction made = {name, (int)test_random_between(random, 0, KINDS - 1)};
  const int depth = (int)test_random_between(random, 0, 3);
  made.x = made.kind >= COUNT && made.kind <= ALL ? random_condition(source)
                                                  : random_expression(source, depth);
  if (made.kind == PROD && made.x->is_real)
    made.kind = SUM; /* overflow would depend on the order */
  const bool is_position = made.kind == ARGMIN || made.kind == ARGMAX;
  made.y = made.kind == COV || is_position ? random_expression(source, 1) : made.x;
  if (made.kind >= MEAN && test_random_one_in(random, 2))
    made.weight = random_expression(source, depth / 2);
  if (test_random_one_in(random, 3)) made.filter = random_condition(source);
  test_text *text = source->definitions;
  test_append(text, "%s = %s(%s", name, functions[made.kind], made.x->text);
  if (made.kind == COV) test_append(text, ", %s", made.y->text);
  if (made.weight) test_append(text, ", fabs(%s)", made.weight->text);
  if (made.filter) test_append(text, " where %s", made.filter->text);
  test_append(text, ")\n");
  if (is_position) test_append(text, "%s_at = at(%s, %s)\n", name, name, made.y->text);
  return made;
}

typedef struct selection {
  const mesh_element **elements;
  tally_value *values;
  int64_t count;
} selection;

static void expect_value(tally_result *result, const char *name, bool is_real, tally_value value) {
  if (is_real)
    EXPECT_REAL(result, name, value.real);
  else
    EXPECT_INTEGER(result, name, value.integer);
}

static void expect_real_sum(tally_result *result, const char *name, const selection *kept) {
  quad sum = 0;
  double magnitude = 0;
  for (int64_t i = 0; i < kept->count; i++)
    sum += kept->values[i].real, magnitude += fabs(kept->values[i].real);
  EXPECT_NEAR(result, name, (double)sum, 1e-13 * magnitude);
}

static void expect_integer_fold(tally_result *result, const reduction *wanted,
                                const selection *kept) {
  int64_t sum = 0, product = 1, truths = 0;
  quad reals[] = {[SUM] = 0, [PROD] = 1};
  for (int64_t i = 0; i < kept->count; i++) {
    const int64_t value = kept->values[i].integer;
    reals[SUM] += value;
    reals[PROD] = value ? reals[PROD] * value : 0;
    sum = wrapping_add(sum, kept->values[i].integer);
    product = wrapping_multiply(product, kept->values[i].integer);
    truths += kept->values[i].real != 0;
  }
  const int64_t answers[] = {[SUM] = sum,
                             [PROD] = product,
                             [COUNT] = truths,
                             [ANY] = truths > 0,
                             [ALL] = truths == kept->count};
  if (wanted->kind <= PROD)
    EXPECT_TOTAL(result, wanted->name, answers[wanted->kind], (double)reals[wanted->kind]);
  else
    EXPECT_INTEGER(result, wanted->name, answers[wanted->kind]);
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

static void expect_extreme(tally_result *result, const reduction *wanted, const selection *kept) {
  const bool lowest = wanted->kind == MIN || wanted->kind == ARGMIN, is_real = wanted->x->is_real;
  tally_value best =
      lowest ? (tally_value){INFINITY, INT64_MAX} : (tally_value){-INFINITY, INT64_MIN};
  const mesh_element *winner = NULL;
  for (int64_t i = 0; i < kept->count; i++) {
    if (beats(best, kept->values[i], is_real, lowest)) continue;
    if (!winner || beats(kept->values[i], best, is_real, lowest) ||
        comes_first(&kept->elements[i]->position, &winner->position))
      best = kept->values[i], winner = kept->elements[i];
  }
  if (wanted->kind <= MAX) {
    expect_value(result, wanted->name, is_real, best);
    return;
  }
  EXPECT_NO_FAULT(
      test_position_fault(result, wanted->name, winner ? &winner->position : &(tally_position){0}));
  expect_value(result, test_format("%s_at", wanted->name), wanted->y->is_real || !winner,
               winner ? evaluate(wanted->y, winner) : (tally_value){NAN, 0});
}

static void expect_moment(tally_result *result, const reduction *wanted, const selection *kept) {
  double *x = test_array(3 * kept->count, sizeof *x), *y = x + kept->count, *w = y + kept->count;
  for (int64_t i = 0; i < kept->count; i++) {
    x[i] = kept->values[i].real;
    y[i] = evaluate(wanted->y, kept->elements[i]).real;
    const tally_value weight =
        wanted->weight ? evaluate(wanted->weight, kept->elements[i]) : (tally_value){.real = 1};
    w[i] = fabs(weight.real);
  }
  const oracle_moments moments = oracle_moments_of(x, y, w, kept->count);
  const double sigma = sqrt(moments.var_x);
  if (wanted->kind == MEAN)
    EXPECT_NEAR(result, wanted->name, moments.mean_x, oracle_mean_tolerance(&moments));
  else if (wanted->kind == STD)
    EXPECT_NEAR(result, wanted->name, sigma, MOMENT_TOLERANCE * sigma);
  else
    EXPECT_NEAR(result, wanted->name, moments.cov, oracle_cov_tolerance(&moments));
}

void expect_reduction(tally_result *result, const reduction *wanted, const mesh_element *elements,
                      int64_t count) {
  const size_t mark = test_mark();
  selection kept = {test_array(count, sizeof(const mesh_element *)),
                    test_array(count, sizeof(tally_value))};
  for (int64_t i = 0; i < count; i++) {
    if (wanted->filter && evaluate(wanted->filter, &elements[i]).real == 0) continue;
    kept.elements[kept.count] = &elements[i];
    kept.values[kept.count++] = evaluate(wanted->x, &elements[i]);
  }
  if (wanted->kind == SUM && wanted->x->is_real)
    expect_real_sum(result, wanted->name, &kept);
  else if (wanted->kind <= ALL)
    expect_integer_fold(result, wanted, &kept);
  else if (wanted->kind <= ARGMAX)
    expect_extreme(result, wanted, &kept);
  else
    expect_moment(result, wanted, &kept);
  test_release(mark);
}
