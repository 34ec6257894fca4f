/* One recorder for all ranks. The others are given paths that they could not use. */
#include "ranks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "scratch-XXXXXX";

static tally_status open_recorder(const char *plan, tally_start start, tally_recorder **recorder,
                                  tally_error *error) {
  FILE *file = rank == 0 && plan ? fopen("plan", "w") : NULL;
  if (file) CHECK(fputs(plan, file) >= 0 && fclose(file) == 0);
  return tally_mpi_recorder_open(
      MPI_COMM_WORLD, &schema, rank ? "elsewhere/plan" : "plan", rank ? "/dev/null/out" : "out",
      &(tally_recorder_options){.every = 2, .start = start}, recorder, error);
}

static tally_status record(tally_recorder *recorder, int step, tally_error *error) {
  tally_blocks *blocks = own_rows();
  const tally_status status =
      tally_recorder_record(recorder, blocks, &(tally_value){step}, step, 0, error);
  tally_blocks_destroy(blocks);
  return status;
}

static bool holds(const char *path, const char *expected) {
  char text[256] = "";
  FILE *file = fopen(path, "r");
  return file && fread(text, 1, sizeof text - 1, file) && !fclose(file) && !strcmp(text, expected);
}

static tally_status on_the_writer(tally_status status) { return rank ? TALLY_ERROR_MPI : status; }

static void rank_0_records_the_blocks_of_all(void) {
  const char *plan = "n = q * count(); late = count(index(0) > median(index(0)))";
  tally_recorder *recorder = NULL;
  FAILS(open_recorder(NULL, TALLY_NEW_RUN, &recorder, &error), on_the_writer(TALLY_ERROR_FILE),
        "plan: cannot read the plan");
  FAILS(open_recorder("\nn = sum(y)", TALLY_NEW_RUN, &recorder, &error), TALLY_ERROR_PLAN,
        "plan:2:9: ");
  OK(open_recorder(plan, TALLY_NEW_RUN, &recorder, &error));
  for (int step = 0; step <= 4; step++) {
    const int before = collectives;
    OK(record(recorder, step, &error));
    CHECK(step % 2 == 0 || collectives == before);
  }
  OK(tally_recorder_checkpoint(recorder, &error));
  int64_t late = 0;
  OK(tally_result_integer(tally_recorder_result(recorder), "late", &late, &error));
  CHECK(late == 33);
  tally_recorder_close(recorder);

  FAILS(open_recorder(plan, TALLY_NEW_RUN, &recorder, &error), on_the_writer(TALLY_ERROR_FILE),
        "another run");
  OK(open_recorder(plan, TALLY_RESTART, &recorder, &error));
  for (int step = 1; step <= 2; step++) OK(record(recorder, step, &error));
  tally_recorder_close(recorder);
  CHECK(rank || holds("out/single-values.csv", "step,time,n,late\n0,0.0,0.0,33\n2,0.0,132.0,33\n"));
}

static void any_ranks_failure_reaches_all(void) {
  tally_recorder *recorder = NULL;
  /* Only the last rank has the last row, whose key is bad at step 2. */
  OK(open_recorder("by index(0) + (q == 2) into 6 { n = count() }", TALLY_REPLACE, &recorder,
                   &error));
  OK(record(recorder, 1, &error));
  FAILS(record(recorder, 2, &error), rank == nranks - 1 ? TALLY_ERROR_KEY : TALLY_ERROR_MPI, "key");
  CHECK(rank || (remove("out/n.csv") == 0 && mkdir("out/n.csv", 0777) == 0));
  FAILS(record(recorder, 4, &error), on_the_writer(TALLY_ERROR_FILE), "n.csv: cannot write");
  CHECK(rank || rmdir("out/n.csv") == 0);
  OK(record(recorder, 4, &error));
  tally_recorder_close(recorder);
  CHECK(rank || holds("out/single-values.csv", "step,time\n4,0.0\n"));
}

void test_recorder(void) {
  CHECK(rank || (mkdtemp(folder) && chdir(folder) == 0));
  RUN(rank_0_records_the_blocks_of_all);
  RUN(any_ranks_failure_reaches_all);
  if (rank) return;
  const char *const made[] = {"plan",
                              "out/n.csv",
                              "out/single-values.csv",
                              "out/recorder-state/run",
                              "out/recorder-state/files",
                              "out/recorder-state/steps",
                              "out/recorder-state/lock",
                              "out/recorder-state",
                              "out"};
  for (size_t m = 0; m < sizeof made / sizeof *made; m++) CHECK(remove(made[m]) == 0);
  CHECK(chdir("..") == 0 && rmdir(folder) == 0);
}
