/* Plans in files, and the places of their errors. */
#include "fixture.h"

RECORDER_SUITE(sources);

static tally_status load(tally_excerpt excerpt, tally_error *error) {
  tally_plan *plan = NULL;
  const tally_status status = tally_plan_load(schema, "inputs", &excerpt, NULL, &plan, error);
  tally_plan_destroy(plan);
  return status;
}

static void expect_place(tally_excerpt excerpt, int line, int column, const char *cause) {
  tally_error error = {0};
  const char *place = test_format("inputs:%d:%d: ", line, column);
  cr_expect_eq(load(excerpt, &error), TALLY_ERROR_PLAN);
  cr_expect(error.line == line && error.column == column &&
                strncmp(error.message, place, strlen(place)) == 0 && strstr(error.message, cause),
            "wanted %s%s, and got %s", place, cause, error.message);
}

Test(sources, a_whole_file) {
  EXPECT_ERROR(load((tally_excerpt){0}, &error), TALLY_ERROR_FILE, "inputs: cannot read the plan");
  write_text("inputs", "\xef\xbb\xbf# Sizes\r\na = std(y)\r\n");
  expect_place((tally_excerpt){0}, 2, 9, "'y'");
  ASSERT_OK(load((tally_excerpt){.appended = "y = 2 * x"}, &error));
  write_text("inputs", "");
  EXPECT_ERROR(load((tally_excerpt){0}, &error), TALLY_ERROR_PLAN, "inputs:");
}

Test(sources, a_section_of_a_larger_file) {
  write_text("inputs", "steps = 10 $ no plan\n# <plan> in a comment\n  <plan> a = min(y)\n"
                       "b = sum(x)\nb = max(x) </plan> ?\n<other>\nc = count()");
  const tally_excerpt section = {"<plan>", "</plan>"};
  expect_place(section, 5, 1, "on line 4");
  write_text("inputs", "steps = 10 $ no plan\n  <plan> a = min(y)\n</plan> ?\n<last>\nc = count()");
  expect_place(section, 2, 18, "'y'");
  ASSERT_OK(load((tally_excerpt){"<last>"}, &error));
  expect_place((tally_excerpt){"<last>", "</last>"}, 4, 7, "no '</last>' to end it");
  EXPECT_ERROR(load((tally_excerpt){"<none>"}, &error), TALLY_ERROR_PLAN, "no line starts with");
}

Test(sources, text_that_the_application_has_read) {
  expect_place((tally_excerpt){.text = "a = min(y)", .line = 40, .column = 13}, 40, 21, "'y'");
  expect_place((tally_excerpt){.text = "\n a = min(y)", .line = 40, .column = 13}, 41, 10, "'y'");
  EXPECT_ERROR(load((tally_excerpt){.text = "a = count()", .line = INT32_MAX}, &error),
               TALLY_ERROR_LIMIT, "too large");
}

Test(sources, a_failure_at_a_step_names_the_line_too) {
  tally_recorder *recorder =
      open_recorder("other = 1\nplan:\n  by bin(x, 0, 2 - t, 1) { n = count() }\n",
                    (tally_recorder_options){.excerpt = {.begin = "plan:"}});
  record_steps(recorder, 1, 1);
  EXPECT_ERROR(record_step(recorder, 2, &error), TALLY_ERROR_ARGUMENT, "plan.tally:3:18: with the");
  tally_recorder_close(recorder);
  EXPECT_FILE("out/n.csv", "step,time,x.bin,x.lo,x.hi,n\n1,0.5,0,0.0,1.0,1\n");
}
