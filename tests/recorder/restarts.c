/* Folders that have been recorded into. */
#include "fixture.h"

#include <stdio.h>
#include <unistd.h>

RECORDER_SUITE(restarts);

static const tally_recorder_options afresh, again = {.start = TALLY_RESTART};
static const tally_recorder_options overwriting = {.start = TALLY_REPLACE};
static const char values[] = "out/single-values.csv";

Test(restarts, from_any_checkpoint_give_the_files_of_one_run) {
  const char *plan = "a = max(x)^2; by x > 6 { n = count() }";
  for (int average = 1; average <= 4; average++) {
    tally_recorder_options options = {.every = 4, .average = average, .start = TALLY_REPLACE};
    run(plan, options, 0, 12);
    const char *singles = read_text(values);
    const char *table = read_text("out/n.csv");
    /* The application may record its checkpoint's step again, or go on to the next. */
    for (int turn = 0; turn < 20; turn++) {
      const int checkpoint = turn / 2;
      test_note("average %d, checkpoint %d, turn %d", average, checkpoint, turn);
      options.start = TALLY_REPLACE;
      tally_recorder *recorder = open_recorder(plan, options);
      for (int step = 0; step <= 10; step++) {
        record_steps(recorder, step, step);
        if (step == checkpoint || step % 5 == 2)
          ASSERT_OK(tally_recorder_checkpoint(recorder, &error));
      }
      tally_recorder_close(recorder);
      options.start = TALLY_RESTART;
      run(plan, options, checkpoint + turn % 2, 12);
      EXPECT_FILE(values, singles);
      EXPECT_FILE("out/n.csv", table);
    }
  }
}

Test(restarts, without_saved_averages_a_row_counts_the_steps_that_it_has) {
  const tally_recorder_options options = {.every = 4, .average = 4, .start = TALLY_RESTART};
  run("a = min(x)", options, 1, 6);
  run("a = min(x)", options, 7, 8);
  EXPECT_FILE(values, "step,time,steps.averaged,a\n4,2.0,4,2.5\n8,4.0,2,7.5\n");
}

Test(restarts, the_averages_of_an_abandoned_future_are_not_used) {
  const tally_recorder_options options = {.every = 8, .average = 8, .start = TALLY_RESTART};
  tally_recorder *recorder = open_recorder("a = 1000 * min(x)", options);
  record_steps(recorder, 1, 6);
  ASSERT_OK(tally_recorder_checkpoint(recorder, &error));
  tally_recorder_close(recorder);
  run("a = min(x)", options, 1, 2);
  run("a = min(x)", options, 7, 8);
  EXPECT_FILE(values, "step,time,steps.averaged,a\n8,4.0,2,7.5\n");
}

Test(restarts, averages_follow_outputs_by_name_and_shape) {
  const tally_recorder_options options = {.every = 4, .average = 4, .start = TALLY_RESTART};
  tally_recorder *recorder = open_recorder("a = min(x); by k into 3 { n = count() }", options);
  record_steps(recorder, 1, 2);
  ASSERT_OK(tally_recorder_checkpoint(recorder, &error));
  tally_recorder_close(recorder);
  const char *edited = "b = max(x); a = min(x); by k into 4 { n = count() }";
  run(edited, options, 3, 4);
  EXPECT_FILE(values, "step,time,steps.averaged,a,b\n4,2.0,4,2.5,\n");
  EXPECT_FILE("out/n.csv", "step,time,steps.averaged,k,n\n"
                           "4,2.0,2,0,2.0\n4,2.0,2,1,0.0\n4,2.0,2,2,2.0\n4,2.0,2,3,0.0\n");

  for (int size = 300; size >= 0; size -= 25) {
    cr_assert_eq(truncate("out/recorder-state/averages.2", size), 0);
    recorder = open_recorder(edited, options);
    EXPECT_ERROR(record_step(recorder, 3, &error), TALLY_ERROR_FILE,
                 "averages.2: this file is dam");
    tally_recorder_close(recorder);
  }
}

Test(restarts, a_changed_list_of_outputs_loses_nothing) {
  run("a = min(x); b = max(x); by k > 0 { n = count(); s = sum(k) }", afresh, 0, 1);
  run("c = count(); b = max(x); by bin(x, 0, 8, 1) { n = count() }", again, 1, 1);
  run("by k > 0 { b = max(x) }; a = min(x)", again, 2, 2);
  EXPECT_FILE(values, "step,time,a,b,c\n0,0.0,0.0,3.0,\n1,0.5,,4.0,4\n2,1.0,2.0,,\n");
  EXPECT_FILE("out/n.csv", "step,time,k > 0,n,x.bin,x.lo,x.hi\n"
                           "0,0.0,0,2,,,\n0,0.0,1,2,,,\n1,0.5,,4,0,0.0,8.0\n");
  EXPECT_FILE("out/s.csv", "step,time,k > 0,s\n0,0.0,0,0\n0,0.0,1,4\n");
  EXPECT_FILE("out/b.csv", "step,time,k > 0,b\n2,1.0,0,3.0\n2,1.0,1,5.0\n");
}

Test(restarts, rows_are_removed_only_by_the_first_step) {
  run("a = min(x)", afresh, 0, 1);
  tally_recorder_close(open_recorder("a = min(x)", again));
  EXPECT_FILE(values, "step,time,a\n0,0.0,0.0\n1,0.5,1.0\n");
  run("a = min(x)", (tally_recorder_options){.every = 5, .start = TALLY_RESTART}, 1, 1);
  EXPECT_FILE(values, "step,time,a\n0,0.0,0.0\n");
}

Test(restarts, another_runs_folder_is_refused) {
  const char *rows = "step,time,a\n0,0.0,0.0\n";
  tally_recorder *second = NULL;
  tally_recorder_close(open_recorder("b = count()", afresh)); /* it recorded nothing */
  tally_recorder *first = open_recorder("a = min(x)", (tally_recorder_options){.run = "first"});
  record_steps(first, 0, 0);
  EXPECT_ERROR(try_to_open(overwriting, &second, &error), TALLY_ERROR_FILE, "has this folder open");
  tally_recorder_close(first);
  EXPECT_ERROR(try_to_open(afresh, &second, &error), TALLY_ERROR_FILE, "another run has recorded");
  EXPECT_ERROR(try_to_open((tally_recorder_options){.start = TALLY_RESTART, .run = "second"},
                           &second, &error),
               TALLY_ERROR_FILE, "another run, 'first', and not of 'second'");
  write_text("plan.tally", "a = min(y)");
  EXPECT_ERROR(try_to_open(overwriting, &second, &error), TALLY_ERROR_PLAN, "plan.tally:1:9");
  write_text("plan.tally", "a = min(x)");
  cr_assert_eq(remove("out/recorder-state/steps"), 0);
  EXPECT_ERROR(try_to_open(again, &second, &error), TALLY_ERROR_FILE, "is in the way");
  EXPECT_FILE(values, rows);
}

Test(restarts, only_the_recorders_own_files_are_touched) {
  const char *mine = "step,time,mine\n7,1,2\n";
  tally_recorder *recorder = NULL;
  run("by k > 0 { old = count() }", afresh, 0, 1);
  write_text("out/n.csv", mine);
  write_text("out/notes.csv", mine);
  run("a = min(x)", again, 1, 1);
  write_text("plan.tally", "by k > 0 { n = count() }");
  EXPECT_ERROR(try_to_open(again, &recorder, &error), TALLY_ERROR_FILE, "n.csv: this file is in");
  EXPECT_FILE("out/n.csv", mine);

  run("by k > 0 { n = count() }", overwriting, 5, 5);
  EXPECT_FILE("out/n.csv", "step,time,k > 0,n\n5,2.5,0,2\n5,2.5,1,2\n");
  EXPECT_FILE(values, "step,time\n5,2.5\n");
  EXPECT_FILE("out/notes.csv", mine);
  cr_expect_neq(access("out/old.csv", F_OK), 0);
}

Test(restarts, the_zeros_that_a_crash_leaves_are_removed) {
  run("a = min(x)", afresh, 0, 1);
  cr_assert_eq(truncate(values, (off_t)strlen(read_text(values)) + 50), 0);
  FILE *file = fopen(values, "a");
  cr_assert(file && fputs("0\n3,1.5,3.0\n", file) >= 0 && fclose(file) == 0);
  run("a = min(x)", again, 2, 2);
  EXPECT_FILE(values, "step,time,a\n0,0.0,0.0\n1,0.5,1.0\n2,1.0,2.0\n");
}
