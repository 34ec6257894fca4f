/* A full disk and a kill at every byte that a run and its restart write, and a lack of memory at
 * every allocation. This program stands between the library and the calls that change files. */
#include "fixture.h"
#include "suite/tools/allocator.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

RECORDER_SUITE(faults);

/* The bytes that can still be written, or -1 for any number. After a kill nothing else happens to
 * files either, and until then each other change counts as a byte. */
static int64_t budget = -1;
static bool kills;
static int flushes;

static bool refused(void) {
  if (!kills || budget < 0) return false;
  if (budget == 0) errno = EIO;
  if (budget == 0) return true;
  budget--;
  return false;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved. */
ssize_t write(int descriptor, const void *bytes, size_t size) {
  if (budget == 0) errno = ENOSPC;
  if (budget == 0) return -1;
  if (budget > 0 && size > (size_t)budget) size = budget;
  if (budget > 0) budget -= (int64_t)size;
  return writev(descriptor, &(struct iovec){(void *)bytes, size}, 1);
}

int truncate(const char *path, off_t size) {
  const int descriptor = refused() ? -1 : open(path, O_WRONLY);
  if (descriptor < 0) return -1;
  const int outcome = ftruncate(descriptor, size);
  close(descriptor);
  return outcome;
}

int rename(const char *from, const char *to) {
  return refused() ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int unlink(const char *path) { return refused() ? -1 : unlinkat(AT_FDCWD, path, 0); }

/* Thousands of real ones would take a minute. */
int fsync(int descriptor) {
  (void)descriptor;
  flushes++;
  return 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* The first job gets to step 4, and the second starts from its checkpoint with one more output. */
typedef struct job {
  const char *plan;
  int first, checkpoint, last;
} job;

static const job jobs[] = {{"a = max(x); by x > 3 { n = count() }", 1, 3, 4},
                           {"a = max(x); b = count(); by x > 3 { n = count() }", 4, -1, 6}};

static const char *files(void) {
  return test_format("%s%s", read_text("out/single-values.csv"), read_text("out/n.csv"));
}

static tally_status open_job(tally_start start, tally_recorder **recorder, tally_error *error) {
  return try_to_open((tally_recorder_options){.every = 2, .average = 2, .start = start}, recorder,
                     error);
}

/* The fault has struck, and is then lifted. */
static void expect_fault(tally_status status, const tally_error *error) {
  cr_assert(budget == 0 && status == TALLY_ERROR_FILE, "%s\n%s", error->message,
            test_current_note());
  budget = -1;
}

/* Each call that fails has left the rows as they were, and is made again. */
static void run_with_full_disk(const job *j, tally_start start) {
  tally_recorder *recorder = NULL;
  tally_error error;
  tally_status status = TALLY_OK;
  while ((status = open_job(start, &recorder, &error))) expect_fault(status, &error);
  for (int step = j->first; step <= j->last; step++) {
    const char *before = files();
    while ((status = record_step(recorder, step, &error))) {
      expect_fault(status, &error);
      cr_assert(strstr(error.message, "No space left"));
      if (step > j->first) cr_assert_str_eq(files(), before, "%s", test_current_note());
    }
    while (step == j->checkpoint && (status = tally_recorder_checkpoint(recorder, &error)))
      expect_fault(status, &error);
  }
  tally_recorder_close(recorder);
}

/* After a kill, opening the folder leaves just the finished rows. The job then starts again from
 * its last checkpoint. */
static void run_with_kill(const job *j, tally_start start) {
  const char *finished = NULL;
  for (int resume = j->first;; start = TALLY_RESTART) {
    tally_recorder *recorder = NULL;
    tally_error error;
    tally_status status = open_job(start, &recorder, &error);
    if (finished) cr_assert_str_eq(files(), finished, "%s", test_current_note());
    for (int step = resume; !status && step <= j->last; step++) {
      status = record_step(recorder, step, &error);
      if (!status) finished = files();
      if (status || step != j->checkpoint) continue;
      status = tally_recorder_checkpoint(recorder, &error);
      if (!status) resume = step + 1;
    }
    tally_recorder_close(recorder);
    if (!status) return;
    expect_fault(status, &error);
  }
}

static void strike_everywhere(void (*run_job)(const job *, tally_start)) {
  int64_t turn = 0;
  for (bool struck = true; struck; turn += TEST_INSTRUMENTED ? 7 : test_scale(1, 7)) {
    const size_t mark = test_mark();
    test_note("after %" PRId64 " bytes", turn);
    tally_recorder *emptier = NULL;
    write_text("plan.tally", jobs[0].plan);
    ASSERT_OK(open_job(TALLY_REPLACE, &emptier, &error));
    tally_recorder_close(emptier);
    budget = turn;
    run_job(&jobs[0], TALLY_NEW_RUN);
    const int64_t left = budget;
    budget = -1;
    write_text("plan.tally", jobs[1].plan);
    budget = left;
    run_job(&jobs[1], TALLY_RESTART);
    struck = budget < 0;
    budget = -1;
    cr_assert_str_eq(files(),
                     "step,time,steps.averaged,a,b\n2,1.0,2,4.5,\n4,2.0,2,6.5,\n6,3.0,2,8.5,4.0\n"
                     "step,time,steps.averaged,x > 3,n\n2,1.0,2,0,2.5\n2,1.0,2,1,1.5\n"
                     "4,2.0,2,0,0.5\n4,2.0,2,1,3.5\n6,3.0,2,0,0.0\n6,3.0,2,1,4.0\n",
                     "%s\n%s", files(), test_current_note());
    test_release(mark);
  }
  cr_expect_gt(turn, 500);
}

Test(faults, a_full_disk_at_any_byte) { strike_everywhere(run_with_full_disk); }

Test(faults, a_kill_at_any_byte) {
  kills = true;
  strike_everywhere(run_with_kill);
}

Test(faults, only_a_checkpoint_waits_for_the_disk) {
  tally_recorder *recorder = open_recorder(jobs[0].plan, (tally_recorder_options){0});
  flushes = 0;
  record_steps(recorder, 0, 3);
  cr_expect_eq(flushes, 0);
  ASSERT_OK(tally_recorder_checkpoint(recorder, &error));
  cr_expect_eq(flushes, 5); /* two CSV files, the steps and two folders */
  tally_recorder_close(recorder);
}

Test(faults, a_lack_of_memory_at_any_allocation) {
  run(jobs[0].plan, (tally_recorder_options){0}, 0, 0);
  const char *before = files();
  tally_recorder *recorder = NULL;
  for (int64_t refused_one = 1; !recorder; refused_one++) {
    allocator_watch(refused_one);
    const tally_status status =
        try_to_open((tally_recorder_options){.start = TALLY_RESTART}, &recorder, NULL);
    const int64_t attempts = allocator_unwatch();
    cr_assert_eq(status, attempts < refused_one ? TALLY_OK : TALLY_ERROR_MEMORY);
    cr_assert_str_eq(files(), before);
  }
  tally_recorder_close(recorder);
}
