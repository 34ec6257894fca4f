#include "harness/results.h"

#include "harness/json.h"
#include "harness/machine.h"
#include "harness/python.h"
#include "harness/summary.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

/* Any thread may take a signal, so blocking it would not do: it waits here for a write to end. */
static atomic_int pending_signal;
static atomic_bool writing;

static void obey_signal(void) {
  const int number = pending_signal;
  if (!number || writing) return;
  signal(number, SIG_DFL);
  raise(number);
}

static void note_signal(int number) {
  pending_signal = number;
  obey_signal();
}

static void begin_writing(void) {
  writing = true;
  if (!pending_signal) return;
  writing = false;
  obey_signal();
}

/* Closes the brackets, and steps back over them. Both endings have the same length. */
static bench_problem end_writing(const bench_results *results, bool complete) {
  const int length =
      fprintf(results->file, "\n], \"complete\": %s}\n", complete ? "true " : "false");
  const bool failed =
      fflush(results->file) || ferror(results->file) || fseek(results->file, -length, SEEK_CUR);
  writing = false;
  obey_signal();
  return failed ? strerror(errno) : NULL;
}

bench_problem bench_results_open(bench_results *results, const char *path,
                                 const tally_context_info *info, const char *mode) {
  if (!path) return NULL;
  FILE *file = results->file = fopen(path, "we");
  if (!file) return strerror(errno);
  const int signals[] = {SIGINT, SIGTERM, SIGHUP};
  for (int i = 0; i < BENCH_COUNT(signals); i++)
    if (signal(signals[i], note_signal) == SIG_IGN) signal(signals[i], SIG_IGN);

  begin_writing();
  fprintf(file, "{\"context\": {\"json_schema_version\": 1, \"tally_format\": %d", BENCH_FORMAT);
  bench_json_member(file, "mode", mode);
  bench_json_member(file, "tally_version", tally_version());
  bench_json_member(file, "commit", bench_commit);
  bench_json_member(file, "compiler", BENCH_COMPILER);
  bench_json_member(file, "library_build_type", BENCH_BUILD_TYPE);
  bench_json_member(file, "baselines", BENCH_BASELINES);
  bench_json_member(file, "target", info->target);
  bench_json_member(file, "device", info->device);
  bench_json_member(file, "isa", info->isa);
  bench_describe_machine(file);
  fputs("},\n\"benchmarks\": [", file);
  return end_writing(results, false);
}

static void begin_entry(bench_results *results, const bench_trial *trial, const char *contender) {
  FILE *file = results->file;
  char name[256];
  snprintf(name, sizeof name, "%s/%s/threads:%d", trial->spec->name, contender,
           trial->settings.threads);
  fputs(results->entries++ ? ",\n{" : "\n{", file);
  bench_json_text(file, "name", name);
  bench_json_member(file, "run_name", name);
  bench_json_member(file, "case", trial->spec->name);
  bench_json_member(file, "contender", contender);
  fprintf(file,
          ", \"run_type\": \"iteration\", \"repetitions\": 1, \"repetition_index\": 0, "
          "\"threads\": %d, \"time_unit\": \"ns\"",
          trial->settings.threads);
}

static void write_problem(bench_results *results, const bench_trial *trial, const char *contender,
                          bench_problem problem, bool skipped) {
  begin_entry(results, trial, contender);
  fprintf(results->file, ", \"iterations\": 0, \"real_time\": 0, \"cpu_time\": 0, \"%s\": true",
          skipped ? "skipped" : "error_occurred");
  bench_json_member(results->file, skipped ? "skip_message" : "error_message", problem);
  fputc('}', results->file);
}

static void write_estimate(FILE *file, const char *key, bench_estimate estimate) {
  bench_json_string(file, key);
  fprintf(file, ": [%.5g, %.5g, %.5g]", estimate.median, estimate.low, estimate.high);
}

static void write_ratios(FILE *file, const bench_trial *trial, const bench_entry *entry) {
  const char *comma = "";
  fputs(", \"time_ratios\": {", file);
  for (const bench_entry *rival = trial->entries; rival < trial->entries + trial->nentries;
       rival++) {
    if (rival == entry || rival != bench_fastest(trial, rival->name)) continue;
    fputs(comma, file);
    write_estimate(file, rival->name, bench_ratio(trial, entry, rival));
    comma = ", ";
  }
  fputc('}', file);
}

static void write_goals(FILE *file, const bench_trial *trial) {
  static const char *const measures[] = {[BENCH_TIME_AT_MOST] = "time",
                                         [BENCH_SPEED_AT_LEAST] = "speed",
                                         [BENCH_MICROSECONDS_AT_MOST] = "microseconds"};
  bench_judgement judgements[BENCH_MAX_GOALS];
  fputs(", \"goals\": [", file);
  for (int i = 0, count = bench_judge(trial, judgements); i < count; i++) {
    const bench_goal *goal = &judgements[i].goal;
    fprintf(file, "%s{\"bound\": %g, ", i ? ", " : "", goal->bound);
    write_estimate(file, "value", judgements[i].value);
    bench_json_member(file, "subject", goal->subject);
    bench_json_member(file, "measure", measures[goal->measure]);
    bench_json_member(file, "rival", goal->rival);
    if (judgements[i].family) bench_json_member(file, "mean_of", judgements[i].family);
    bench_json_member(file, "verdict", bench_verdict_names[judgements[i].verdict]);
    fputc('}', file);
  }
  fputc(']', file);
}

static void write_measurements(FILE *file, const bench_trial *trial, const bench_entry *entry) {
  const bench_estimate time = bench_time_of(trial, entry);
  const int64_t calls = entry->calls * trial->rounds;
  const double share = bench_share_of_floor(trial, entry);
  bench_json_member(file, "label", entry->variant ? entry->variant : bench_python_version(entry));
  fprintf(file,
          ", \"iterations\": %" PRId64 ", \"rounds\": %d, \"real_time\": %.6g, \"cpu_time\": "
          "%.6g, \"time_low\": %.6g, \"time_high\": %.6g, \"elements\": %" PRId64,
          calls, trial->rounds, time.median * 1e9, time.median * 1e9, time.low * 1e9,
          time.high * 1e9, trial->data.elements);
  if (!entry->no_data)
    fprintf(file, ", \"items_per_second\": %.6g", (double)trial->data.elements / time.median);
  if (!entry->no_data && trial->bytes)
    fprintf(file, ", \"bytes_per_second\": %.6g", (double)trial->bytes / time.median);
  if (bench_was_crowded(trial)) fputs(", \"crowded\": true", file);
  if (trial->shrunk) fputs(", \"cut_to_fit\": true", file);
  if (share > 0) fprintf(file, ", \"share_of_floor\": %.4g", share);
  if (strcmp(entry->name, trial->entries[0].name) != 0 && !bench_is_named(entry->name, "tally"))
    return;
  fprintf(file,
          ", \"allocs_per_iter\": %g, \"max_bytes_used\": %" PRId64
          ", \"peak_resident_bytes\": %" PRId64,
          (double)entry->allocations / (double)calls, entry->workspace_bytes, trial->peak_bytes);
  write_ratios(file, trial, entry);
}

bench_problem bench_results_add(bench_results *results, const bench_trial *trial,
                                const char *extra) {
  if (!results->file) return NULL;
  begin_writing();
  if (trial->problem) write_problem(results, trial, "tally", trial->problem, trial->skipped);
  for (int i = 0; i < trial->nentries && !trial->problem; i++) {
    const bench_entry *entry = &trial->entries[i];
    if (entry != bench_fastest(trial, entry->name)) continue;
    begin_entry(results, trial, entry->name);
    write_measurements(results->file, trial, entry);
    if (strcmp(entry->name, trial->entries[0].name) == 0) write_goals(results->file, trial);
    fprintf(results->file, "%s}", extra ? extra : "");
  }
  for (int i = 0; i < trial->ndisqualified; i++)
    write_problem(results, trial, trial->disqualified[i].name, trial->disqualified[i].problem,
                  false);
  return end_writing(results, false);
}

bench_problem bench_results_close(bench_results *results, bool complete) {
  if (!results->file) return NULL;
  begin_writing();
  const bench_problem problem = end_writing(results, complete);
  return fclose(results->file) && !problem ? strerror(errno) : problem;
}
