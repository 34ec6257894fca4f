/* One side of a comparison of two builds (tools/builds.py), which take turns sample by sample. A
 * request is a line, and its reply a line of JSON. Old builds answer too, so this must not change:
 *
 *   list      {"jobs": [[case, threads], ...]}
 *   start N   {"elements": count}, {"skipped": why} or {"failed": why}; job N is then current
 *   time      {"seconds": {contender: time of one call, ...}} or {"failed": why} */
#include "harness/json.h"
#include "harness/schedule.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void list_jobs(const bench_schedule *schedule) {
  fputs("\"jobs\": [", stdout);
  for (int i = 0; i < schedule->count; i++) {
    fputs(i ? ", [" : "[", stdout);
    bench_json_string(stdout, schedule->jobs[i].spec.name);
    printf(", %d]", schedule->jobs[i].settings.threads);
  }
  putchar(']');
}

static bench_trial *start_job(const bench_job *job, double seconds) {
  bench_trial *trial = bench_trial_create(&job->spec, job->settings);
  if (!trial->problem) trial->problem = bench_calibrate(trial, seconds);
  return trial;
}

static void print_round(const bench_trial *trial) {
  fputs("\"seconds\": {", stdout);
  for (int i = 0; i < trial->nentries; i++) {
    const bench_entry *entry = &trial->entries[i];
    char label[BENCH_LABEL_BYTES];
    if (i) fputs(", ", stdout);
    bench_json_string(stdout, bench_label(entry, label));
    printf(": %.6g", entry->seconds[0]);
  }
  putchar('}');
}

static void reply(const bench_schedule *schedule, const bench_trial *trial, const char *request) {
  putchar('{');
  if (strcmp(request, "list\n") == 0)
    list_jobs(schedule);
  else if (!trial)
    bench_json_text(stdout, "failed", "no job was started");
  else if (trial->problem)
    bench_json_text(stdout, trial->skipped ? "skipped" : "failed", trial->problem);
  else if (trial->rounds)
    print_round(trial);
  else
    printf("\"elements\": %" PRId64, trial->data.elements);
  puts("}");
  fflush(stdout);
}

int bench_serve(const bench_schedule *schedule, double seconds) {
  bench_trial *trial = NULL;
  for (char request[64]; fgets(request, sizeof request, stdin);) {
    if (strncmp(request, "start ", strlen("start ")) == 0) {
      const long number = strtol(request + strlen("start "), NULL, 10);
      bench_trial_destroy(trial);
      trial = number >= 0 && number < schedule->count ? start_job(&schedule->jobs[number], seconds)
                                                      : NULL;
    } else if (strcmp(request, "time\n") == 0 && trial && !trial->problem) {
      trial->rounds = 0;
      trial->problem = bench_run_round(trial);
    }
    reply(schedule, trial, request);
  }
  bench_trial_destroy(trial);
  return EXIT_SUCCESS;
}
