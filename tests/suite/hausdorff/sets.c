#include "hausdorff/sets.h"

sets sets_of_sizes(int ndims, int64_t count, const int64_t *sizes) {
  sets s = {ndims, count, 0, test_array(count + 1, sizeof(int64_t))};
  for (int64_t i = 0; i < count; i++) s.offsets[i + 1] = s.npoints += sizes[i];
  s.x = test_array(s.npoints * ndims + 1, sizeof(double));
  return s;
}

sets sets_of(int ndims, int64_t count, const int64_t *sizes, const double *x) {
  const sets s = sets_of_sizes(ndims, count, sizes);
  memcpy(s.x, x, (size_t)(s.npoints * ndims) * sizeof *x);
  return s;
}

void fill_sets(sets *s, shape kind, test_random *random) {
  for (int64_t i = 0; i < s->count; i++) {
    for (int d = 0; d < s->ndims; d++) {
      double place = test_random_uniform(random), speed = test_random_normal(random);
      for (int64_t p = s->offsets[i]; p < s->offsets[i + 1]; p++) {
        double *x = &s->x[p * s->ndims + d];
        const double u = test_random_uniform(random);
        speed += 0.3 * (u - 0.5);
        if (kind == TRACKS) *x = place += speed / (double)(s->offsets[i + 1] - s->offsets[i]);
        if (kind == CLOUDS) *x = u;
        if (kind == GRID) *x = floor(6 * u + 3 * place);
        if (kind == FAR_CLUSTERS) *x = 1e12 + 10 * place + u;
      }
    }
  }
}

sets even_sets(int64_t count, int64_t size, shape kind) {
  int64_t *sizes = test_array(count, sizeof *sizes);
  for (int64_t i = 0; i < count; i++) sizes[i] = size;
  sets s = sets_of_sizes(2, count, sizes);
  fill_sets(&s, kind, &(test_random){test_seed(5)});
  return s;
}

static tally_point_sets describe(const sets *s, const double *x, tally_memory memory) {
  static const int64_t strides[] = {8, 16, 24};
  tally_point_sets described = {s->ndims,   TALLY_F64,         memory,
                                s->npoints, .nsets = s->count, .offsets = s->offsets};
  for (int d = 0; d < s->ndims; d++)
    described.coordinates[d] = (tally_view){x + d, &strides[s->ndims - 1]};
  return described;
}

tally_point_sets on_host(const sets *s) { return describe(s, s->x, TALLY_HOST); }

tally_point_sets on_target(tally_context *context, const sets *s) {
  return describe(s, test_upload(context, s->x, 8 * s->npoints * s->ndims),
                  test_info(context).memory);
}

matrix measure(tally_context *context, const tally_point_sets *from, const tally_point_sets *to,
               tally_hausdorff_options options, bool witnesses) {
  const int64_t cells = from->nsets * (to ? to : from)->nsets;
  const int64_t bytes = 8 * cells * (witnesses ? 3 : 1);
  double *host = memset(test_array(bytes + 1, 1), 0x7f, (size_t)bytes);
  double *out = from->memory == TALLY_HOST ? host : test_upload(context, host, bytes);
  options.witnesses = witnesses ? (int64_t *)(out + cells) : NULL;
  const int64_t before = test_statistics(context).device_calls;
  ASSERT_OK(tally_hausdorff(context, from, to, &options, out, &error));
  cr_assert_eq(test_statistics(context).device_calls - before, cells && !test_on_cpu());
  if (out != host) ASSERT_OK(tally_copy_out(context, host, out, bytes, &error));
  return (matrix){host, witnesses ? (int64_t *)(host + cells) : NULL};
}

static answer directed(const sets *from, int64_t i, const sets *to, int64_t j) {
  const int64_t n = from->offsets[i + 1] - from->offsets[i],
                m = to->offsets[j + 1] - to->offsets[j];
  if (!n || !m) return (answer){n ? INFINITY : 0, -1, -1};
  const int ndims = from->ndims;
  const double *a = from->x + from->offsets[i] * ndims, *b = to->x + to->offsets[j] * ndims;
  answer farthest = {-1};
  for (int64_t s = 0; s < n; s++) {
    answer nearest = {INFINITY};
    for (int64_t t = 0; t < m; t++) {
      double squared = 0;
      for (int d = 0; d < ndims; d++) {
        const double difference = a[s * ndims + d] - b[t * ndims + d];
        squared += difference * difference;
      }
      if (squared < nearest.distance) nearest = (answer){squared, s, t};
    }
    if (nearest.distance > farthest.distance) farthest = nearest;
  }
  farthest.distance = sqrt(farthest.distance);
  return farthest;
}

answer brute_force(const sets *from, int64_t i, const sets *to, int64_t j, bool symmetric) {
  const answer there = directed(from, i, to, j);
  if (!symmetric) return there;
  const answer reverse = directed(to, j, from, i);
  const answer back = {reverse.distance, reverse.target, reverse.source};
  if (there.distance != back.distance) return there.distance > back.distance ? there : back;
  if (there.source != back.source) return there.source < back.source ? there : back;
  return there.target < back.target ? there : back;
}

void expect_brute_force(matrix got, const sets *from, const sets *to, bool symmetric,
                        int64_t step) {
  for (int64_t i = 0; i < from->count; i += step) {
    for (int64_t j = 0; j < to->count; j++) {
      const int64_t cell = i * to->count + j;
      const answer right = brute_force(from, i, to, j, symmetric);
      const int64_t *pair =
          got.witnesses ? got.witnesses + 2 * cell : (const int64_t[]){right.source, right.target};
      if (test_bits(got.distances[cell]) == test_bits(right.distance) && pair[0] == right.source &&
          pair[1] == right.target)
        continue;
      cr_assert_fail("[%" PRId64 "][%" PRId64 "] is %.17g at (%" PRId64 ", %" PRId64
                     "), not %.17g at (%" PRId64 ", %" PRId64 ")\n%s",
                     i, j, got.distances[cell], pair[0], pair[1], right.distance, right.source,
                     right.target, test_current_note());
    }
  }
}
