/* Hausdorff distances: errors, memory, size, progress, threads and floating-point state. */
#include "hausdorff/sets.h"

#include <fenv.h>
#include <pthread.h>
#include <stdlib.h>

TEST_SUITE(hausdorff_contracts);

/* For at most four distances, which must stay as they were. */
static void expect_refusal(tally_context *context, tally_point_sets from,
                           const tally_point_sets *to, tally_status status, const char *cause) {
  double host[] = {7, 7, 7, 7};
  double *out = from.memory == TALLY_HOST ? host : test_upload(context, host, sizeof host);
  EXPECT_ERROR(tally_hausdorff(context, &from, to, NULL, out, &error), status, cause);
  if (out != host) ASSERT_OK(tally_copy_out(context, host, out, sizeof host, &error));
  for (int cell = 0; cell < COUNT_OF(host); cell++) cr_expect_eq(host[cell], 7, "%s", cause);
}

#define EXPECT_BAD(field, value, cause)                                                            \
  do {                                                                                             \
    tally_point_sets bad = good;                                                                   \
    bad.field = value;                                                                             \
    expect_refusal(context, bad, NULL, TALLY_ERROR_ARGUMENT, cause);                               \
    expect_refusal(context, good, &bad, TALLY_ERROR_ARGUMENT, cause);                              \
  } while (0)

Test(hausdorff_contracts, bad_descriptions_are_named) {
  tally_context *context = test_context(NULL);
  const sets s = even_sets(2, 2, CLOUDS);
  const tally_point_sets good = on_target(context, &s);
  EXPECT_BAD(offsets, ((int64_t[]){2, 2}), "offsets[0] is 2"); /* sizes */
  EXPECT_BAD(offsets, ((int64_t[]){0, 5, 4}), "offsets[2] is 4, less than");
  EXPECT_BAD(offsets, ((int64_t[]){0, 2, 3}), "offsets[2], the last, is 3");
  EXPECT_BAD(offsets, NULL, "`offsets` is NULL");
  EXPECT_BAD(ndims, 4, "`ndims` is 4");
  EXPECT_BAD(ndims, 0, "coordinate 1 is set");
  EXPECT_BAD(ndims, 3, "coordinate 2 is NULL");
  EXPECT_BAD(type, TALLY_I32, "`type`");
  EXPECT_BAD(nsets, -1, "`nsets` is negative");
  EXPECT_BAD(npoints, INT64_MAX, "`npoints` overflows");
  EXPECT_BAD(coordinates[1].strides, &(int64_t){INT64_MAX / 2}, "coordinate 1 overflows");
  EXPECT_BAD(reserved[3], 1, "reserved");
  if (!test_on_cpu()) EXPECT_BAD(coordinates[1].strides, &(int64_t){64}, "outside its allocation");
}

Test(hausdorff_contracts, bad_calls_are_named) {
  tally_context *context = test_context(NULL);
  const sets s = even_sets(2, 2, CLOUDS), line = sets_of_sizes(1, 1, (int64_t[]){1});
  tally_point_sets good = on_host(&s), other = on_host(&line);
  double out[5];
  expect_refusal(context, good, &other, TALLY_ERROR_MISMATCH, "ndims");
  other = good;
  other.memory = TALLY_DEVICE;
  expect_refusal(context, good, &other, TALLY_ERROR_MISMATCH, "memory");
  expect_refusal(test_context_on("cpu", NULL), other, NULL, TALLY_ERROR_TARGET, "device memory");
  const tally_status bad = TALLY_ERROR_ARGUMENT;
  EXPECT_ERROR(tally_hausdorff(NULL, &good, NULL, NULL, out, &error), bad, "context");
  EXPECT_ERROR(tally_hausdorff(context, NULL, &good, NULL, out, &error), bad, "from");
  EXPECT_ERROR(tally_hausdorff(context, &good, NULL, NULL, NULL, &error), bad, "distances");
  tally_hausdorff_options options = {.team_threads = TALLY_MAX_TEAM_THREADS + 1};
  EXPECT_ERROR(tally_hausdorff(context, &good, NULL, &options, out, &error), bad, "team_threads");
  options = (tally_hausdorff_options){.reserved[7] = 1};
  EXPECT_ERROR(tally_hausdorff(context, &good, NULL, &options, out, &error), bad, "reserved");
}

Test(hausdorff_contracts, the_first_bad_coordinate_is_named) {
  tally_context *context = test_context(NULL);
  const double values[] = {NAN, INFINITY, -INFINITY};
  for (int k = 0; k < COUNT_OF(values); k++) {
    const sets fine = even_sets(2, 3, CLOUDS), s = even_sets(2, 300, CLOUDS);
    s.x[2 * 302 + 1] = s.x[2 * 599 + 0] = values[k];
    const tally_point_sets to = k % 2 ? on_host(&s) : on_target(context, &s);
    expect_refusal(context, k % 2 ? on_host(&fine) : on_target(context, &fine), &to,
                   TALLY_ERROR_ARGUMENT, "`to`: coordinate 1 of point 302 (point 2 of set 1)");
  }
}

static int cancel_once_started(void *user, double done) {
  (void)user;
  return done > 0;
}

/* All the workspace is taken before the first distance is written, so the call need not finish. */
Test(hausdorff_contracts, six_thousand_sets_need_under_64_mib) {
  if (TEST_INSTRUMENTED) cr_skip_test("too slow in this build");
  tally_context *context = test_context(&(tally_context_options){
      .threads = 4, .workspace_limit = 64 << 20, .stream_bytes = test_scale(0, 1)});
  const sets s = even_sets(6000, 100, TRACKS);
  const tally_point_sets described = on_host(&s);
  double *out = test_array(s.count * s.count, sizeof *out);
  const tally_hausdorff_options options = {.progress = cancel_once_started};
  EXPECT_ERROR(tally_hausdorff(context, &described, NULL, &options, out, &error),
               TALLY_ERROR_CALLBACK, "cancelled");
  cr_expect_eq(out[s.count], brute_force(&s, 1, &s, 0, false).distance);
}

Test(hausdorff_contracts, more_pairs_of_points_than_fit_32_bits) {
  if ((TEST_INSTRUMENTED || test_is_small()) && !getenv("TALLY_TEST_SLOW"))
    cr_skip_test("TALLY_TEST_SLOW is not set");
  tally_context *context = test_context(NULL);
  const sets s = even_sets(470, 100, TRACKS);
  const tally_point_sets described = on_target(context, &s);
  expect_brute_force(measure(context, &described, NULL, (tally_hausdorff_options){0}, false), &s,
                     &s, false, 67);
}

/* Brute force would take many minutes. The sets share their points, in opposite orders, except for
 * one point of the first. */
Test(hausdorff_contracts, one_pair_of_a_million_points) {
  const int64_t n = TEST_INSTRUMENTED || test_is_small() ? 20000 : 1000000, moved = n / 30;
  const sets from = even_sets(1, n, CLOUDS), to = sets_of_sizes(2, 1, &n);
  for (int64_t k = 0; k < 2 * n; k++) to.x[k] = from.x[2 * (n - 1 - k / 2) + k % 2];
  from.x[2 * moved] = from.x[2 * moved + 1] = 0.5;
  const sets alone = sets_of(2, 1, (int64_t[]){1}, from.x + 2 * moved);
  const answer right = brute_force(&alone, 0, &to, 0, false);
  tally_context *context = test_context(&(tally_context_options){.threads = 3});
  const tally_point_sets rows = on_target(context, &from), columns = on_target(context, &to);
  const matrix got = measure(context, &rows, &columns, (tally_hausdorff_options){0}, true);
  cr_expect(got.distances[0] == right.distance && got.witnesses[0] == moved &&
            got.witnesses[1] == right.target);
  cr_expect_geq(test_statistics(context).threads, 3);
  cr_expect_leq(test_statistics(context).workspace_bytes, 160 * n + (1 << 20));
}

typedef struct listener {
  pthread_t caller;
  int calls, cancelling_call;
  double last;
  bool wrong;
} listener;

static int hear(void *user, double done) {
  listener *self = user;
  self->wrong |= !pthread_equal(pthread_self(), self->caller) || done < self->last || done > 1 ||
                 (self->calls == 0 && done != 0);
  self->last = done;
  return ++self->calls == self->cancelling_call ? 42 : 0;
}

Test(hausdorff_contracts, progress_and_cancellation) {
  tally_context *context =
      test_context(&(tally_context_options){.threads = 1, .stream_bytes = 2000});
  const sets s = even_sets(test_scale(200, 60), 40, CLOUDS);
  const tally_point_sets described = on_host(&s);
  listener heard = {pthread_self()};
  const tally_hausdorff_options options = {.progress = hear, .user = &heard};
  for (int call = 1; call <= 3; call += 2) {
    double *out = test_array(s.count * s.count, sizeof *out);
    heard = (listener){pthread_self(), .cancelling_call = call};
    EXPECT_ERROR(tally_hausdorff(context, &described, NULL, &options, out, &error),
                 TALLY_ERROR_CALLBACK, "returned 42");
    cr_expect(heard.calls == call && out[s.count * s.count - 2] == 0 && (out[1] > 0) == (call > 1));
  }
  const int fewest_alone = test_on_cpu() ? (int)test_scale(10, 4) : 10;
  for (int32_t threads = 1; threads <= 4; threads += 3) {
    heard = (listener){pthread_self()};
    context = test_context(&(tally_context_options){.threads = threads, .stream_bytes = 2000});
    expect_brute_force(measure(context, &described, NULL, options, false), &s, &s, false, 1);
    cr_expect(!heard.wrong && heard.last == 1 && heard.calls >= (threads == 1 ? fewest_alone : 2));
  }
}

Test(hausdorff_contracts, the_callers_floating_point_state_is_kept_apart) {
  tally_context *context = test_context(&(tally_context_options){.threads = 3});
  const sets s = even_sets(30, 40, CLOUDS);
  for (int k = 0; k < 160; k++) s.x[k] *= 1e-140; /* so that the points are rescaled */
  const tally_point_sets described = on_host(&s);
  double *out = test_array(s.count * s.count, sizeof *out);
  feclearexcept(FE_ALL_EXCEPT);
  fesetround(FE_UPWARD);
  feenableexcept(FE_UNDERFLOW | FE_INVALID | FE_OVERFLOW);
  const tally_status status = tally_hausdorff(context, &described, NULL, NULL, out, NULL);
  const bool kept = fegetround() == FE_UPWARD && !fetestexcept(FE_ALL_EXCEPT);
  fesetenv(FE_DFL_ENV);
  cr_assert(status == TALLY_OK && kept);
  expect_brute_force((matrix){out}, &s, &s, false, 1);
}
