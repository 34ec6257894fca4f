/* Hausdorff distances: known answers, random calls against brute force, and SciPy. */
#include "hausdorff/sets.h"
#include "reference/arrays.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

TEST_SUITE(hausdorff);

static matrix among(const sets *s, bool symmetric) {
  tally_context *context = test_context(NULL);
  const tally_point_sets described = on_target(context, s);
  return measure(context, &described, NULL, (tally_hausdorff_options){symmetric}, true);
}

Test(hausdorff, the_nearest_point_may_come_last) {
  const sets s = sets_of(2, 2, (int64_t[]){1, 2}, (double[]){0, 0, 0, 1, 0, 0});
  const matrix got = among(&s, false);
  cr_expect(got.distances[1] == 0 && got.witnesses[2] == 0 && got.witnesses[3] == 1);
}

Test(hausdorff, rows_are_sources) {
  const sets s = sets_of(1, 3, (int64_t[]){3, 1, 2}, (double[]){0, 2, 5, 9, 3, 7});
  const double directed[] = {0, 9, 3, 4, 0, 2, 2, 6, 0}, symmetric[] = {0, 9, 3, 9, 0, 6, 3, 6, 0};
  const matrix one_way = among(&s, false), both_ways = among(&s, true);
  for (int cell = 0; cell < 9; cell++)
    cr_expect(one_way.distances[cell] == directed[cell] &&
              both_ways.distances[cell] == symmetric[cell]);
}

Test(hausdorff, empty_sets) {
  const sets s = sets_of(1, 2, (int64_t[]){0, 1}, (double[]){4});
  const matrix got = among(&s, false);
  const double right[] = {0, 0, INFINITY, 0};
  for (int64_t cell = 0; cell < 4; cell++)
    cr_expect(got.distances[cell] == right[cell] &&
              got.witnesses[2 * cell] == (cell == 3 ? 0 : -1));
  const sets hollow = sets_of_sizes(3, 2, (int64_t[]){0, 0});
  expect_brute_force(among(&hollow, true), &hollow, &hollow, true, 1);
  ASSERT_OK(tally_hausdorff(test_context(NULL), &(tally_point_sets){0}, NULL, NULL, NULL, &error));
}

Test(hausdorff, far_from_the_origin_no_digit_is_lost) {
  const sets s = sets_of(2, 2, (int64_t[]){1, 1}, (double[]){1e15, -1e15, 1e15 + 3, 4 - 1e15});
  cr_expect_eq(among(&s, false).distances[1], 5);
  const sets extreme = sets_of(1, 2, (int64_t[]){1, 1}, (double[]){0x1p508, -0x1p508});
  cr_expect_eq(among(&extreme, false).distances[1], 0x1p509);
}

Test(hausdorff, no_square_underflows_or_overflows) {
  const double units[] = {DBL_TRUE_MIN, 0x1p-700, 0x1p-459, 0x1p510, 0x1p1020};
  for (int u = 0; u < COUNT_OF(units); u++) {
    const sets s = sets_of(2, 2, (int64_t[]){1, 1}, (double[]){0, 0, 3 * units[u], 4 * units[u]});
    cr_expect_eq(among(&s, false).distances[1], 5 * units[u], "in units of %a", units[u]);
  }
}

/* No one scale serves both the far point that the first two sets share and their near ones. */
Test(hausdorff, tiny_distances_beside_huge_ones) {
  const double u = 0x1p-1070;
  const double far = 0x1p1000;
  const sets s = sets_of(2, 3, (int64_t[]){2, 3, 1},
                         (double[]){far, 0, 0, 0, 6 * u, 8 * u, far, 0, 3 * u, 4 * u, 0, far / 2});
  const matrix one_way = among(&s, false);
  const matrix both_ways = among(&s, true);
  cr_expect(one_way.distances[0] == 0 && one_way.witnesses[0] == 0 && one_way.witnesses[1] == 0);
  cr_expect(one_way.distances[1] == 5 * u && one_way.witnesses[2] == 1 &&
            one_way.witnesses[3] == 2);
  cr_expect(both_ways.distances[1] == 10 * u && both_ways.witnesses[2] == 1 &&
            both_ways.witnesses[3] == 0);
  cr_expect(one_way.distances[3] == 10 * u && one_way.distances[6] == far / 2);
}

/* Any type, alignment and direction, interleaved or not. It rounds `s` to the type. */
static tally_point_sets lay_out(tally_context *context, sets *s, tally_memory memory,
                                test_random *random) {
  tally_point_sets described = on_host(s);
  described.type = test_random_one_in(random, 3) ? TALLY_F32 : TALLY_F64;
  described.memory = memory;
  array *points = array_in_layout((setting){context, memory}, described.type, 2,
                                  (int64_t[]){s->npoints, s->ndims}, WRITABLE, random);
  for (int64_t k = 0; k < s->npoints * s->ndims; k++) {
    char *address = element_at(points, (int64_t[]){k / s->ndims, k % s->ndims});
    store_element(address, described.type, s->x[k], 0);
    s->x[k] = load_element(address, described.type).real;
  }
  const tally_view view = place(points);
  const bool packed = view.strides[0] == (int64_t)test_type_size(described.type);
  for (int d = 0; d < s->ndims; d++)
    described.coordinates[d] =
        (tally_view){(const char *)view.data + d * view.strides[1], packed ? NULL : view.strides};
  return described;
}

static sets random_sets(int ndims, shape kind, test_random *random) {
  const int64_t most = (int64_t[]){3, 34, 34, 70, 140}[test_random_between(random, 0, 4)];
  const int64_t least = test_random_between(random, 0, 1);
  int64_t sizes[40];
  const int64_t count = test_random_between(random, 0, most > 34 ? 12 : COUNT_OF(sizes));
  for (int64_t i = 0; i < count; i++) sizes[i] = test_random_between(random, least, most);
  sets s = sets_of_sizes(ndims, count, sizes);
  fill_sets(&s, kind, random);
  return s;
}

static void check_random_call(test_random *random) {
  tally_context *context = test_context(
      &(tally_context_options){.threads = (int32_t)test_random_between(random, 1, 5),
                               .stream_bytes = test_random_one_in(random, 3) ? 4000 : 0});
  const tally_memory memory =
      test_random_one_in(random, 2) ? TALLY_HOST : test_info(context).memory;
  const int ndims = (int)test_random_between(random, 1, 3);
  const shape kind = (shape)test_random_between(random, 0, NSHAPES - 1);
  sets from = random_sets(ndims, kind, random), to = random_sets(ndims, kind, random);
  const tally_point_sets rows = lay_out(context, &from, memory, random);
  const tally_point_sets columns = lay_out(context, &to, memory, random);
  const bool same = test_random_one_in(random, 2), symmetric = test_random_one_in(random, 3);
  const tally_hausdorff_options options = {symmetric, (int32_t)test_random_between(random, 0, 4)};
  const matrix got =
      measure(context, &rows, same ? NULL : &columns, options, test_random_one_in(random, 2));
  expect_brute_force(got, &from, same ? &from : &to, symmetric, 1);
}

Test(hausdorff, random_calls_equal_brute_force) {
  for (int64_t round = 0; round < (TEST_INSTRUMENTED ? 60 : test_scale(200, 100)); round++) {
    const size_t mark = test_mark();
    const uint64_t seed = test_seed(1) + (uint64_t)round;
    test_note("TALLY_TEST_SEED=%" PRIu64, seed);
    check_random_call(&(test_random){seed});
    test_release(mark);
  }
}

/* Sizes on both sides of where tiles, chunks, trees and the sharing of a source begin. */
Test(hausdorff, uneven_sets_equal_brute_force) {
  static const int64_t large[][2] = {
      {4097, 512}, {513, 4096}, {1024, 4095}, {2048, 1025}, {4200, 2047}};
  tally_context *context = test_context(&(tally_context_options){.threads = 3});
  test_random random = {test_seed(2)};
  for (int k = 0; k < (test_on_cpu() ? test_scale(COUNT_OF(large), 2) : COUNT_OF(large)); k++) {
    sets from = sets_of_sizes(1 + (k + 1) % 3, 5, (int64_t[]){1, large[k][0], 0, 33, 7});
    sets to = sets_of_sizes(from.ndims, 7, (int64_t[]){2, 0, 5, large[k][1], 32, 1, 1100});
    fill_sets(&from, (shape)((k + 1) % NSHAPES), &random);
    fill_sets(&to, (shape)((k + 1) % NSHAPES), &random);
    const tally_point_sets rows = on_target(context, &from), columns = on_target(context, &to);
    test_note("sizes %d", k);
    const tally_hausdorff_options options = {.symmetric = k != 1};
    expect_brute_force(measure(context, &rows, &columns, options, true), &from, &to, k != 1, 1);
  }
}

static sets read_tracks(const char *path) {
  enum { MOST = 30000 };
  int64_t *sizes = test_array(MOST, sizeof *sizes), track = 0, npoints = 0;
  double *x = test_array(2 * MOST, sizeof *x);
  char line[100], *rest = NULL;
  FILE *file = fopen(path, "r");
  cr_assert(file && fgets(line, sizeof line, file), "cannot read %s", path);
  for (; npoints < MOST && fgets(line, sizeof line, file); npoints++) {
    track = strtol(line, &rest, 10);
    cr_assert(track >= 0 && track < MOST);
    sizes[track]++;
    for (int d = 0; d < 2; d++) x[2 * npoints + d] = strtod(rest + 1, &rest);
  }
  fclose(file);
  return sets_of(2, track + 1, sizes, x);
}

/* SciPy takes a minute over all the rows, so TALLY_TEST_SLOW asks for those. */
Test(hausdorff, storm_tracks_agree_with_scipy) {
  const char *folder = getenv("TALLY_DATA");
  if (!folder || !*folder) cr_skip_test("TALLY_DATA is not set");
  if (getenv("TALLY_TEST_SMALL")) cr_skip_test("the tracks are too many for a small run");
  if (access(TEST_SCIPY_PYTHON, X_OK) || access(TEST_SCIPY_SCRIPT, R_OK))
    cr_skip_test("the build found no Python with SciPy");
  const char *path = test_format("%s/storm-tracks.csv", folder);
  const sets tracks = read_tracks(path);
  cr_assert_eq(tracks.count, 693);
  tally_context *context = test_context(NULL);
  const tally_point_sets described = on_target(context, &tracks);
  /* On emu, the barriers of large teams would take most of a minute. */
  const tally_hausdorff_options options = {.team_threads = (int32_t)test_scale(0, 1)};
  const matrix got = measure(context, &described, NULL, options, false);

  const int step = getenv("TALLY_TEST_SLOW") ? 1 : 100;
  double *row = test_array(tracks.count, sizeof *row);
  // NOLINTNEXTLINE(cert-env33-c): the paths are the build's and the tester's own
  FILE *scipy = popen(
      test_format("'%s' '%s' '%s' %d", TEST_SCIPY_PYTHON, TEST_SCIPY_SCRIPT, path, step), "r");
  cr_assert(scipy);
  int64_t wrong = 0;
  for (int64_t i = 0; i < tracks.count; i += step) {
    cr_assert_eq(fread(row, sizeof *row, (size_t)tracks.count, scipy), (size_t)tracks.count);
    for (int64_t j = 0; j < tracks.count; j++)
      wrong += !(fabs(got.distances[i * tracks.count + j] - row[j]) <= 2 * DBL_EPSILON * row[j]);
  }
  cr_expect_eq(pclose(scipy), 0);
  cr_expect_eq(wrong, 0);
}

Test(hausdorff, scaling_the_points_scales_the_distances) {
  tally_context *context = test_context(NULL);
  const sets s = even_sets(3, test_scale(3000, 40), CLOUDS);
  const matrix right = among(&s, true);
  for (int variant = 0; variant < 4; variant++) {
    const double scale = variant & 1 ? 0x1p900 : 0x1p-900;
    sets scaled = even_sets(3, s.npoints / 3, CLOUDS);
    for (int64_t k = 0; k < s.npoints * s.ndims; k++) scaled.x[k] = s.x[k] * scale;
    const tally_point_sets from = variant & 2 ? on_host(&scaled) : on_target(context, &scaled);
    /* The same points backwards, which turns the order of the sets round. */
    tally_point_sets to = from;
    const int64_t back = -s.ndims * (int64_t)sizeof(double);
    for (int d = 0; d < s.ndims; d++)
      to.coordinates[d] =
          (tally_view){(const char *)from.coordinates[d].data - back * (s.npoints - 1), &back};
    const matrix got =
        measure(context, &from, &to, (tally_hausdorff_options){.symmetric = 1}, false);
    for (int cell = 0; cell < 9; cell++)
      cr_expect_eq(got.distances[cell], scale * right.distances[cell / 3 * 3 + 2 - cell % 3]);
  }
}
