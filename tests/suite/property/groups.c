/* Random nests of groups, against the reference's answer for each group as a plan of its own. */
#include "property/random.h"
#include "reference/check.h"

TEST_SUITE(random_groups);

enum { MOST_GROUPS = 7, MOST_KEYS = 3 };

typedef struct group {
  const char *filters, *keys; /* of it and of those around it, as an ordinary plan has them */
  int nkeys;
  const char *reductions;
} group;

/* Each element's own cell has at least that element. So the later stage changes no answer, unless
 * it looks in the wrong cell. */
static const char *maybe_staged(plan_writer *writer, const char *condition) {
  if (test_random_one_in(writer->random, 2)) return condition;
  return test_format("(%s) and min(index(0)) <= index(0) <= max(index(0))", condition);
}

static group open_group(plan_writer *writer, group outer, test_text *text) {
  test_random *random = writer->random;
  if (outer.nkeys == MOST_KEYS || test_random_one_in(random, 3)) {
    const char *condition = random_condition(writer).text;
    test_append(text, "where %s {\n", maybe_staged(writer, condition));
    outer.filters = test_format("%swhere %s\n", outer.filters, condition);
    return outer;
  }
  const char *key = test_random_one_in(random, 2)
                        ? test_format("(%s != 0) into 2", random_condition(writer).text)
                        : test_format("bin(1.0 * %s, -2, 6, 4)", random_expression(writer, 1).text);
  test_append(text, "by %s {\n", key);
  outer.keys = test_format("%s%s%s", outer.keys, outer.nkeys ? ", " : "by ", key);
  outer.nkeys++;
  return outer;
}

static void check_case(tally_context *context, uint64_t seed) {
  test_random random = {seed};
  const dataset data = random_mesh(&random, context, 300);
  plan_writer writer = {&random, data.schema};
  for (; writer.nnamed < COUNT_OF(writer.named); writer.nnamed++) /* so that it names nothing */
    writer.named[writer.nnamed] = (term){"index(0)", false, 18};

  group groups[MOST_GROUPS] = {{"", ""}};
  int open[MOST_GROUPS] = {0}, depth = 0;
  test_text text = {0};
  for (int g = 0; g < MOST_GROUPS; g++) {
    for (; depth && test_random_one_in(&random, 2); depth--) test_append(&text, "}\n");
    if (g) groups[g] = open_group(&writer, groups[open[depth]], &text);
    if (g) open[++depth] = g;
    writer.text = (test_text){0};
    for (int r = 0; r < 2; r++) append_random_reduction(&writer, test_format("r%d_%d", g, r));
    test_append(&text, "%s", groups[g].reductions = writer.text.string);
  }
  for (; depth; depth--) test_append(&text, "}\n");

  test_note("TALLY_TEST_SEED=%" PRIu64 ", of the plan\n%s", seed, text.string);
  const tally_axes axes = kept_axes(&data, test_random_one_in(&random, 3) ? "0" : "");
  tally_result *result = test_result_along(test_plan(data.schema, text.string), &axes);
  test_reduce(context, data.blocks, data.params, result);
  for (const group *g = groups; g < groups + MOST_GROUPS; g++) {
    const char *alone = test_format("%s%s\n%s", g->filters, g->keys, g->reductions);
    check_result(&(query){&data, alone, .axes = axes}, test_plan(data.schema, alone), result);
  }
}

Test(random_groups, give_what_separate_plans_would) {
  tally_context *context = test_context(NULL);
  for (int64_t c = 0; c < test_rounds(test_scale(TEST_INSTRUMENTED ? 20 : 100, 5)); c++) {
    const size_t mark = test_mark();
    check_case(context, test_seed(5000000) + (uint64_t)c);
    test_release(mark);
  }
}
