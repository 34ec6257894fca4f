/* Threads, placement and tiles on machines that exist only as hwloc descriptions. */
#include "host/kernels/kernels.h"
#include "host/tile/tiling.h"

#include <criterion/criterion.h>

/* As Linux numbers them: CPUs 0-15 are the cores' first hardware threads, and 16-31 their second.
 */
static const char two_sockets[] =
    "package:2 numa:1 l3:1 l2:8(size=2097152) l1d:1(size=49152) core:1 pu:2(indexes=2*16:1*2)";

static hwloc_topology_t topology;
static hwloc_cpuset_t set;

static tally_cpu_info machine(const char *description, const char *cpus) {
  cr_assert_eq(hwloc_topology_init(&topology), 0);
  cr_assert_eq(hwloc_topology_set_synthetic(topology, description), 0);
  cr_assert_eq(hwloc_topology_load(topology), 0);
  set = hwloc_bitmap_alloc();
  cr_assert_eq(hwloc_bitmap_list_sscanf(set, cpus), 0);
  return tally_cpu_info_of(topology, set);
}

static void forget_machine(void) {
  hwloc_bitmap_free(set);
  if (topology) hwloc_topology_destroy(topology);
}

TestSuite(topology, .fini = forget_machine);

static void expect_placement(int32_t nthreads, const int32_t *cpus) {
  for (int32_t t = 0; t < nthreads; t++) {
    const int32_t cpu = tally_cpu_of_thread(topology, set, t, nthreads);
    cr_expect_eq(cpu, cpus[t], "thread %d of %d is on CPU %d, not %d", t, nthreads, cpu, cpus[t]);
  }
}

Test(topology, two_sockets_with_smt_get_a_thread_per_core) {
  const tally_cpu_info m = machine(two_sockets, "0-31");
  cr_expect_eq(m.ncores, 16);
  cr_expect_eq(m.l1_bytes, 49152);
  cr_expect_eq(m.l2_bytes, 2097152);
  cr_expect_eq(tally_choose_threads(&m, INT32_MAX, 0, 0), 16);
}

Test(topology, a_quota_lowers_only_the_default) {
  const tally_cpu_info m = machine(two_sockets, "0-31");
  cr_expect_eq(tally_choose_threads(&m, 5, 0, 0), 5);
  cr_expect_eq(tally_choose_threads(&m, 5, 0, 32), 32);
  cr_expect_eq(tally_choose_threads(&m, 5, 7, 32), 7);
}

Test(topology, threads_spread_over_both_sockets_before_sharing_a_core) {
  machine(two_sockets, "0-31");
  expect_placement(2, (int32_t[]){0, 8});
  expect_placement(4, (int32_t[]){0, 4, 8, 12});
  for (int32_t t = 0; t < 16; t++) cr_expect_eq(tally_cpu_of_thread(topology, set, t, 16), t);
  for (int32_t t = 0; t < 32; t++)
    cr_expect_eq(tally_cpu_of_thread(topology, set, t, 32), t / 2 + t % 2 * 16);
}

Test(topology, a_restricted_set_counts_the_cores_that_it_touches) {
  /* Both halves of core 9, the first half of core 10, and the second half of core 11. */
  const tally_cpu_info m = machine(two_sockets, "9-10,25,27");
  cr_expect_eq(tally_choose_threads(&m, INT32_MAX, 0, 0), 3);
  expect_placement(3, (int32_t[]){9, 10, 27});
  expect_placement(4, (int32_t[]){9, 25, 10, 27});
  for (int32_t nthreads = 1; nthreads < 40; nthreads++)
    for (int32_t t = 0; t < nthreads; t++)
      cr_expect(hwloc_bitmap_isset(set, tally_cpu_of_thread(topology, set, t, nthreads)));
}

Test(topology, a_machine_without_cores_or_caches_still_works) {
  const tally_cpu_info m = machine("pu:3", "0-2");
  cr_expect_eq(tally_choose_threads(&m, INT32_MAX, 0, 0), 3);
  cr_expect_gt(m.l1_bytes, 0);
  expect_placement(3, (int32_t[]){0, 1, 2});
}

static tally_tiling tiling_for(const tally_cpu_info *m, const char *text, int64_t elements,
                               int64_t asked) {
  const tally_column columns[] = {{"a"}, {"b"}, {"c"}, {"d"}, {"e"},
                                  {"f"}, {"g"}, {"h"}, {"i"}, {"j"}};
  const tally_schema schema = {.columns = columns, .ncolumns = 10};
  tally_plan *plan = NULL;
  cr_assert_eq(tally_plan_create(&schema, text, NULL, &plan, NULL), TALLY_OK);
  const tally_tiling tiling = tally_choose_tiling(m, plan, elements, asked);
  tally_plan_destroy(plan);
  return tiling;
}

static const char narrow[] = "s = sum(a)";
static const char wide[] = "s = sum(a + b + c + d + e + f + g + h + i + j)";

Test(topology, tiles_follow_the_cache_and_the_plan) {
  const tally_cpu_info usual = machine(two_sockets, "0-31");
  tally_cpu_info large = usual;
  large.l1_bytes *= 2;
  const int64_t tile = tiling_for(&usual, wide, 1000, 0).tile;
  cr_expect_gt(tiling_for(&usual, narrow, 1000, 0).tile, tile);
  cr_expect_gt(tiling_for(&large, wide, 1000, 0).tile, tile);
  cr_expect_lt(tile * 10 * 8, usual.l1_bytes);
  cr_expect_eq(tiling_for(&usual, wide, 1000, 1).tile, TALLY_GROUP);
  cr_expect_eq(tiling_for(&usual, wide, 1000, 100).tile, 112);
  cr_expect_eq(tiling_for(&usual, wide, 1000, INT64_MAX).tile % TALLY_GROUP, 0);
}

Test(topology, data_beyond_the_cache_is_streamed_in_short_tiles) {
  const tally_cpu_info m = machine(two_sockets, "0-31");
  const tally_tiling cached = tiling_for(&m, narrow, 1000, 0);
  const tally_tiling streamed = tiling_for(&m, narrow, INT64_MAX / 4, 0);
  cr_expect(!cached.prefetch && cached.walkers == 1);
  cr_expect(streamed.prefetch && streamed.walkers == TALLY_STREAMS && streamed.tile < cached.tile);
  cr_expect(streamed.row_tile < streamed.tile && cached.row_tile == cached.tile);
  cr_expect_eq(tiling_for(&m, wide, INT64_MAX / 4, 0).walkers, 1, "ten columns are streams enough");
  cr_expect_eq(tiling_for(&m, "s = sum(sin(a))", INT64_MAX / 4, 0).tile, cached.tile);
}
