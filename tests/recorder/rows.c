/* What the files hold, and which steps get rows. */
#include "fixture.h"

#include <fenv.h>
#include <stdio.h>
#include <unistd.h>

RECORDER_SUITE(rows);

static const tally_recorder_options defaults;
static const char values[] = "out/single-values.csv";

Test(rows, a_file_of_single_values_and_one_for_each_table) {
  run("m = mean(x); n = count(); top = argmax(x); middle = median(x)\n"
      "by k into 3 { s = sum(x); by bin(x, t, t + 4, 2) { h = count() } }",
      defaults, 0, 1);
  EXPECT_FILE(values, "step,time,m,n,top.block,top.index0,middle\n"
                      "0,0.0,1.5,4,9,3,1.0\n1,0.5,2.5,4,9,3,2.0\n");
  EXPECT_FILE("out/s.csv", "step,time,k,s\n0,0.0,0,1.0\n0,0.0,1,0.0\n0,0.0,2,5.0\n"
                           "1,0.5,0,3.0\n1,0.5,1,0.0\n1,0.5,2,7.0\n");
  EXPECT_FILE("out/h.csv", "step,time,k,x.bin,x.lo,x.hi,h\n"
                           "0,0.0,0,0,0.0,2.0,2\n0,0.0,0,1,2.0,4.0,0\n"
                           "0,0.0,1,0,0.0,2.0,0\n0,0.0,1,1,2.0,4.0,0\n"
                           "0,0.0,2,0,0.0,2.0,0\n0,0.0,2,1,2.0,4.0,2\n"
                           "1,0.5,0,0,1.0,3.0,2\n1,0.5,0,1,3.0,5.0,0\n"
                           "1,0.5,1,0,1.0,3.0,0\n1,0.5,1,1,3.0,5.0,0\n"
                           "1,0.5,2,0,1.0,3.0,0\n1,0.5,2,1,3.0,5.0,2\n");
}

Test(rows, each_cell_may_have_its_own_edges) {
  run("by k > 0 { by bin(x, min(x), max(x), 2) { n = count() } }", defaults, 2, 2);
  EXPECT_FILE("out/n.csv", "step,time,k > 0,x.bin,x.lo,x.hi,n\n"
                           "2,1.0,0,0,2.0,2.5,1\n2,1.0,0,1,2.5,3.0,1\n"
                           "2,1.0,1,0,4.0,4.5,1\n2,1.0,1,1,4.5,5.0,1\n");
  EXPECT_FILE(values, "step,time\n2,1.0\n");
}

Test(rows, a_kept_axis_gives_its_global_index) {
  run("s = sum(x)", (tally_recorder_options){.axes = &(tally_axes){1, {0}, {-1}, {5}}}, 1, 1);
  EXPECT_FILE("out/s.csv", "step,time,index0,s\n"
                           "1,0.5,-1,0.0\n1,0.5,0,1.0\n1,0.5,1,2.0\n1,0.5,2,3.0\n1,0.5,3,4.0\n");
}

Test(rows, integers_are_exact_and_missing_values_are_empty) {
  run("total = sum(id); debt = sum(k - 4611686018427387904); huge = prod(id)\n"
      "nobody = argmax(x where x < 0); no_id = at(nobody, id)\n"
      "by k into 3 { top = argmax(x); who = at(top, id); ids = sum(id) }",
      defaults, 0, 0);
  EXPECT_FILE(values,
              "step,time,total,debt,huge,nobody.block,nobody.index0,no_id\n"
              "0,0.0,73786976294838206454,-18446744073709551612,1.157920892373162e+77,,,\n");
  EXPECT_FILE("out/top.csv", "step,time,k,top.block,top.index0\n"
                             "0,0.0,0,9,1\n0,0.0,1,,\n0,0.0,2,9,3\n");
  EXPECT_FILE("out/who.csv", "step,time,k,who\n0,0.0,0,18446744073709551614\n0,0.0,1,\n"
                             "0,0.0,2,18446744073709551612\n");
  EXPECT_FILE("out/ids.csv", "step,time,k,ids\n0,0.0,0,36893488147419103229\n0,0.0,1,0\n"
                             "0,0.0,2,36893488147419103225\n");
}

Test(rows, a_position_in_a_table_has_an_index_for_each_key) {
  run("by k into 3, x > 2 { _s = sum(x) }; peak = argmax(_s)", defaults, 0, 0);
  EXPECT_FILE(values, "step,time,peak.block,peak.index0,peak.index1\n0,0.0,0,2,1\n");
}

Test(rows, columns_have_distinct_names_that_need_no_quotes) {
  run("time = mean(x); step = count(); by atan2(x, 1) > 9 { n = count() }", defaults, 0, 0);
  EXPECT_FILE(values, "step,time,time.1,step.1\n0,0.0,1.5,4\n");
  EXPECT_FILE("out/n.csv", "step,time,atan2(x; 1) > 9,n\n0,0.0,0,4\n0,0.0,1,0\n");
}

Test(rows, the_rounding_mode_does_not_matter) {
  tally_recorder *recorder = open_recorder("a = max(x) / 30; b = mean(x where 0)", defaults);
  fesetround(FE_UPWARD);
  record_steps(recorder, 0, 0);
  cr_expect_eq(fegetround(), FE_UPWARD);
  fesetround(FE_TONEAREST);
  tally_recorder_close(recorder);
  EXPECT_FILE(values, "step,time,a,b\n0,0.0,0.1,nan\n");
}

Test(rows, steps_that_are_not_due_need_no_blocks) {
  tally_recorder *recorder = open_recorder("a = min(x)", (tally_recorder_options){.every = 3});
  for (int step = 1; step <= 7; step++) {
    cr_expect_eq(tally_recorder_due(recorder, step), step % 3 == 0);
    ASSERT_OK(step % 3 ? tally_recorder_record(recorder, NULL, NULL, step, 0, &error)
                       : record_step(recorder, step, &error));
  }
  EXPECT_REAL(tally_recorder_result(recorder), "a", 6);
  tally_recorder_close(recorder);
  EXPECT_FILE(values, "step,time,a\n3,1.5,3.0\n6,3.0,6.0\n");
}

/* Pooled, the variance of three steps would be 1.25 + 2 / 3, and the maximum that of the last. */
Test(rows, finished_outputs_are_averaged) {
  run("v = var(x); top = max(x); n = count(x > 9); tenth = 0.1 * any(1); p = argmax(-abs(x - 9))\n"
      "by bin(x, 0.1, t + 4, 1) { h = count() }",
      (tally_recorder_options){.every = 4, .average = 3}, 0, 9);
  EXPECT_FILE(values, "step,time,steps.averaged,v,top,n,tenth,p.block,p.index0\n"
                      "0,0.0,1,1.25,3.0,0.0,0.1,9,3\n"
                      "4,2.0,3,1.25,6.0,0.0,0.1,9,3\n"
                      "8,4.0,3,1.25,10.0,1.0,0.1,9,1\n");
  EXPECT_FILE("out/h.csv",
              "step,time,steps.averaged,x.bin,x.lo,x.hi,h\n"
              "0,0.0,1,0,0.1,4.0,3.0\n4,2.0,3,0,0.1,7.0,4.0\n8,4.0,3,0,0.1,11.0,4.0\n");
}

Test(rows, an_average_keeps_small_terms_and_infinities) {
  run("a = any(1) * if(t == 1, 1e30, if(t == 3, -1e30, 3)); b = max(1 / (x - 5))",
      (tally_recorder_options){.every = 3, .average = 3}, 1, 3);
  EXPECT_FILE(values, "step,time,steps.averaged,a,b\n3,1.5,3,1.0,inf\n");
}

Test(rows, follow_the_folder_and_begin_a_file_that_was_moved) {
  tally_recorder *recorder = open_recorder("a = min(x)", defaults);
  record_steps(recorder, 0, 0);
  cr_assert(rename(values, "earlier.csv") == 0 && chdir("out") == 0);
  record_steps(recorder, 1, 1);
  tally_recorder_close(recorder);
  EXPECT_FILE("single-values.csv", "step,time,a\n1,0.5,1.0\n");
}

Test(rows, bad_arguments_are_refused) {
  tally_recorder *recorder = NULL;
  write_text("plan.tally", "a = min(x)");
  const tally_recorder_options bad[] = {{.every = -1},
                                        {.every = 2, .average = 3},
                                        {.start = (tally_start)3},
                                        {.reserved = {1}},
                                        {.plan = &(tally_plan_options){.elementwise = 1}},
                                        {.excerpt = {.line = 3}}};
  const char *causes[] = {"negative", "at most", "`start`", "reserved", "elementwise", "excerpt"};
  for (int b = 0; b < COUNT_OF(bad); b++)
    EXPECT_ERROR(try_to_open(bad[b], &recorder, &error), TALLY_ERROR_ARGUMENT, causes[b]);
  EXPECT_ERROR(tally_recorder_open(NULL, "plan.tally", "out", NULL, &recorder, &error),
               TALLY_ERROR_ARGUMENT, "schema");
  EXPECT_ERROR(tally_recorder_open(schema, NULL, "out", NULL, &recorder, &error),
               TALLY_ERROR_ARGUMENT, "file");
  EXPECT_ERROR(tally_recorder_open(schema, "plan.tally", "", NULL, &recorder, &error),
               TALLY_ERROR_ARGUMENT, "folder");
  EXPECT_ERROR(tally_recorder_open(schema, "plan.tally", "plan.tally/a", NULL, &recorder, &error),
               TALLY_ERROR_FILE, "not a directory");
  EXPECT_ERROR(tally_recorder_record(NULL, NULL, NULL, 0, 0, &error), TALLY_ERROR_ARGUMENT,
               "recorder");
  cr_expect(!recorder && access("out", F_OK) != 0);

  ASSERT_OK(tally_recorder_open(schema, "plan.tally", "out/a/b", NULL, &recorder, &error));
  EXPECT_ERROR(record_step(recorder, -1, &error), TALLY_ERROR_ARGUMENT, "from 0");
  record_steps(recorder, 2, 2);
  EXPECT_ERROR(record_step(recorder, 2, &error), TALLY_ERROR_ARGUMENT, "TALLY_RESTART");
  EXPECT_ERROR(tally_recorder_record(recorder, NULL, NULL, 3, 0, &error), TALLY_ERROR_ARGUMENT,
               "blocks");
  cr_expect_eq(tally_recorder_record(recorder, NULL, NULL, 3, 0, NULL), TALLY_ERROR_ARGUMENT);
  record_steps(recorder, 3, 3);
  tally_recorder_close(recorder);
  EXPECT_FILE("out/a/b/single-values.csv", "step,time,a\n2,1.0,2.0\n3,1.5,3.0\n");
}
