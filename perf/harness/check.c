/* Checks every contender before any is timed: outputs are poisoned, and then compared in full. */
#include "harness/setup.h"
#include "harness/trial.h"

#include <inttypes.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>

/* For a workload's answers. A plain running sum of 2^28 terms is good to about 1e-12, and leaving
 * one term out changes it by about 4e-9. The answers stay away from zero, so a relative test suits.
 */
static const double TOLERANCE = 1e-10;

/* A NaN as a real; as an integer, nothing that a case expects, which -1 might be. */
enum { REAL_POISON = 0xff, INTEGER_POISON = 0xa5 };

bool bench_writes(const bench_entry *entry, const bench_array *array) {
  for (int i = 0; i < bench_length(entry->outputs); i++)
    if (entry->outputs[i]->shared == array->shared) return true;
  return array->is_output && !entry->outputs && !entry->no_answers;
}

static bench_problem poison_outputs(bench_trial *trial, const bench_entry *entry) {
  for (int i = 0; i < trial->data.narrays; i++) {
    const bench_array *array = &trial->arrays[i];
    if (!bench_writes(entry, array)) continue;
    const int64_t bytes = bench_used_bytes(array);
    memset(array->shared, bench_is_real(array) ? REAL_POISON : INTEGER_POISON, (size_t)bytes);
    if (!array->on_host &&
        tally_copy_in(trial->context, array->data, array->shared, bytes, &trial->error))
      return trial->error.message;
  }
  return NULL;
}

static double mean_size(const bench_array *array) {
  double mean = 0;
  for (int64_t i = 0; i < array->used; i++) {
    const double size = fabs(bench_get(array, i));
    if (isfinite(size)) mean += size / (double)array->used;
  }
  return mean;
}

static bool is_poison(const bench_array *array, int64_t index) {
  const int64_t width = bench_type_bytes(array->type);
  const unsigned char *bytes = (const unsigned char *)array->host + index * width;
  return bytes[0] == REAL_POISON && memcmp(bytes, bytes + 1, (size_t)width - 1) == 0;
}

/* The first element that is wrong, or -1. */
static int64_t first_wrong(const bench_array *got, const bench_array *expected, double tolerance) {
  if (memcmp(got->host, expected->host, (size_t)bench_used_bytes(got)) == 0) return -1;
  const int64_t width = bench_type_bytes(got->type);
  const double scale = mean_size(expected);
  for (int64_t i = 0; i < got->used; i++) {
    const double value = bench_get(got, i), right = bench_get(expected, i);
    const bool close = isfinite(right) && fabs(value - right) <= tolerance * (fabs(right) + scale);
    const bool both_nan = isnan(right) && isnan(value) && !is_poison(got, i);
    if (tolerance > 0 && (close || both_nan)) continue;
    if (memcmp((char *)got->host + i * width, (char *)expected->host + i * width, (size_t)width) !=
        0)
      return i;
  }
  return -1;
}

static bench_problem check_outputs(bench_trial *trial, const bench_entry *entry) {
  int checked = 0;
  for (int i = 0; i < trial->data.narrays; i++) {
    const bench_array *expected = &trial->arrays[i];
    if (!bench_writes(entry, expected)) continue;
    checked++;
    bench_array got = *expected;
    got.host = got.shared;
    if (!got.on_host && !entry->writes_shared &&
        tally_copy_out(trial->context, got.host, got.data, bench_used_bytes(&got), &trial->error))
      return trial->error.message;
    const double tolerance = bench_is_real(&got) ? fmax(got.tolerance, entry->tolerance) : 0;
    const int64_t wrong = first_wrong(&got, expected, tolerance);
    if (wrong < 0) continue;
    snprintf(trial->error.message, sizeof trial->error.message,
             "element %" PRId64 " of %s is %.17g, not %.17g", wrong, got.name,
             bench_get(&got, wrong), bench_get(expected, wrong));
    return trial->error.message;
  }
  return checked ? NULL : "it has no output to check";
}

static bench_problem check_answers(bench_trial *trial, const double *answers,
                                   const double *expected) {
  for (int i = 0; i < BENCH_MAX_ANSWERS; i++) {
    const bool unused = i >= trial->spec->workload->noutputs && isnan(expected[i]);
    if (unused || fabs(answers[i] - expected[i]) <= TOLERANCE * fabs(expected[i])) continue;
    snprintf(trial->error.message, sizeof trial->error.message, "answer %d is %.17g, not %.17g", i,
             answers[i], expected[i]);
    return trial->error.message;
  }
  return NULL;
}

static void clear(double *answers) {
  for (int i = 0; i < BENCH_MAX_ANSWERS; i++) answers[i] = NAN;
}

static bench_problem check_entry(bench_trial *trial, bench_entry *entry, const double *expected) {
  double answers[BENCH_MAX_ANSWERS];
  clear(answers);
  BENCH_TRY(poison_outputs(trial, entry));
  const double start = omp_get_wtime();
  BENCH_TRY(entry->run(entry->state, answers));
  entry->best = fmin(entry->best, omp_get_wtime() - start);
  if (entry->digest) BENCH_TRY(entry->digest(entry->state, answers));
  if (entry->no_answers) return NULL;
  return trial->spec->workload && !entry->outputs ? check_answers(trial, answers, expected)
                                                  : check_outputs(trial, entry);
}

bench_problem bench_check(bench_trial *trial) {
  double expected[BENCH_MAX_ANSWERS];
  clear(expected);
  if (trial->spec->workload) trial->spec->workload->reference(&trial->data, expected);
  /* Timed calls are repeats, so check a repeat too: it shows state left over from the first. */
  for (int repeat = 0; repeat < (trial->settings.checks_once ? 1 : 2); repeat++) {
    BENCH_TRY(check_entry(trial, &trial->entries[0], expected));
    for (int i = trial->nentries - 1; i > 0; i--) {
      const bench_problem problem = check_entry(trial, &trial->entries[i], expected);
      if (problem) bench_trial_disqualify(trial, &trial->entries[i], problem);
    }
  }
  return NULL;
}
