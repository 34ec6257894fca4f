/* Back ends choose an operation's code by where its operands are, and run some pairs as one. This
 * takes the common operations through all those forms. */
#include "reference/check.h"

#include <pthread.h>

TEST_SUITE(operands);

static const char *const operations[] = {"(%s + %s)",         "(%s - %s)",   "(%s * %s)",
                                         "(%s / %s)",         "min(%s, %s)", "max(%s, %s)",
                                         "(1.0 * (%s <= %s))"};

/* Two columns, a parameter, and a value that has only just been computed. */
static const char *const operands[] = {"x", "y", "p", "(x * 3 + 0.125)"};

static const char *applied(int operation, const char *a, const char *b) {
  // NOLINTNEXTLINE(clang-diagnostic-format-nonliteral)
  return test_format(operations[operation], a, b);
}

enum { NOPERATIONS = COUNT_OF(operations), NOPERANDS = COUNT_OF(operands) };
enum { NFORMS = NOPERATIONS * NOPERANDS * NOPERANDS * NOPERATIONS * 2 };

/* One operation on two operands, as the first or the second operand of another. */
static const char *plan_of_form(int form) {
  const int pair = form / NOPERATIONS % (NOPERANDS * NOPERANDS);
  const int outer = form / (NOPERATIONS * NOPERANDS * NOPERANDS);
  const char *inner =
      applied(form % NOPERATIONS, operands[pair / NOPERANDS], operands[pair % NOPERANDS]);
  const char *value = outer % 2 ? applied(outer / 2, "(y * 5 + 0.125)", inner)
                                : applied(outer / 2, inner, "(y * 5 + 0.125)");
  return test_format("s = sum(%s%s%s)", form % 5 ? "w * " : "", value,
                     form % 3 ? "" : " where x < y");
}

static void check_forms(const char *columns, int64_t count) {
  test_random random = {test_seed(18)};
  dataset data =
      dataset_create(test_context(NULL), test_schema(1, columns, "p", NULL), false, count);
  data.params = &(tally_value){.real = 0.375};
  dataset_box box = {{count}};
  for (int c = 0; c < 3; c++) box.values[c] = random_values(&random, SMOOTH, TALLY_F64, count);
  dataset_add(&data, &box, &random);
  for (int form = 0; form < NFORMS; form += (int)test_scale(1, 97)) {
    const size_t mark = test_mark();
    check_reduction(&(query){&data, plan_of_form(form)}, INTO_RESULT);
    test_release(mark);
  }
}

/* The count leaves a last tile that is read in place, and ends within a strip. */
Test(operands, of_doubles) { check_forms("x y w", 80); }
Test(operands, of_floats) { check_forms("x:f32 y:f32 w", 128); }

/* Neighbouring fields are loaded together, whichever the plan reads first. */
Test(operands, in_records) {
  enum { COUNT = 192, FIELDS = 5 };
  static double records[COUNT][FIELDS];
  double expected = 0;
  for (int i = 0; i < COUNT; i++) {
    double *r = records[i];
    for (int f = 0; f < FIELDS; f++) r[f] = (i * (f + 3)) % 17;
    expected += (r[1] - 2 * r[0]) * (r[2] - 3 * r[3]) + r[4];
  }
  const tally_schema *schema = test_schema(1, "a b c d e", NULL, NULL);
  const int64_t stride[] = {sizeof *records};
  tally_view views[FIELDS];
  for (int f = 0; f < FIELDS; f++) views[f] = (tally_view){&records[0][f], stride};
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  test_add_block(blocks, &(tally_block){{COUNT}, .views = views});
  const tally_plan *plan = test_plan(schema, "s = sum((b - 2 * a) * (c - 3 * d) + e)");
  EXPECT_REAL(test_reduced(test_context(NULL), plan, blocks, NULL), "s", expected);
}

/* Reduces `ncolumns` columns that all hold `x`. */
typedef struct long_plan {
  const char *columns, *text;
  int ncolumns;
  const double *x;
  int64_t count;
  tally_result *result;
} long_plan;

enum { MANY_SUMS = 200 };

static void *reduce_long_plan(void *data) {
  long_plan *p = data;
  const tally_schema *schema = test_schema(1, p->columns, NULL, NULL);
  tally_view views[MANY_SUMS];
  for (int c = 0; c < p->ncolumns; c++) views[c] = (tally_view){p->x};
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  test_add_block(blocks, &(tally_block){{p->count}, .views = views});
  p->result = test_reduced(test_context(NULL), test_plan(schema, p->text), blocks, NULL);
  return NULL;
}

/* A polynomial needs few slots, and so gets the longest tiles. On the CPU its operations call each
 * other, and in a build without tail calls they must not fill the stack. */
Test(operands, of_a_long_polynomial_on_a_small_stack) {
  enum { COUNT = 8192 + 48, DEGREE = 100 };
  static double x[COUNT];
  double expected = 0;
  for (int i = 0; i < COUNT; i++) {
    double value = x[i] = i % 3 - 1;
    for (int d = 1; d <= DEGREE; d++) value = value * x[i] + d;
    expected += value;
  }
  long_plan p = {"x", test_format("s = sum(_v%d); _v0 = x", DEGREE), 1, x, COUNT};
  for (int d = 1; d <= DEGREE; d++)
    p.text = test_format("%s; _v%d = _v%d * x + %d", p.text, d, d - 1, d);
  pthread_attr_t small;
  pthread_t thread;
  cr_assert(!pthread_attr_init(&small) && !pthread_attr_setstacksize(&small, (size_t)2 << 20));
  cr_assert(!pthread_create(&thread, &small, reduce_long_plan, &p) && !pthread_join(thread, NULL));
  pthread_attr_destroy(&small);
  EXPECT_REAL(p.result, "s", expected);
}

/* They do not fit one chain, so the value passes to the next through its slot. */
Test(operands, of_many_sums_of_one_value) {
  enum { COUNT = 128 + 48 };
  double x[COUNT], expected = 0;
  for (int i = 0; i < COUNT; i++) {
    x[i] = i % 5;
    expected += (3 * x[i] + 1) * x[i];
  }
  long_plan p = {"x", "_v = 3 * x + 1", MANY_SUMS, x, COUNT};
  for (int s = 1; s < MANY_SUMS; s++) {
    p.columns = test_format("%s w%d", p.columns, s);
    p.text = test_format("%s; s%d = sum(_v * w%d)", p.text, s, s);
  }
  reduce_long_plan(&p);
  for (int s = 1; s < MANY_SUMS; s++) EXPECT_REAL(p.result, test_format("s%d", s), expected);
}
