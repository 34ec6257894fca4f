/* How ranks divide the cores of machines that exist only as hwloc descriptions. */
#include "host/machine/processes.h"

#include <criterion/criterion.h>

enum { MOST_RANKS = 10 };

/* CPUs 0-7 are the cores' first hardware threads, and 8-15 their second. */
static const char machine[] = "package:2 core:4 pu:2(indexes=2*8:1*2)";

/* Each rank may use the CPUs in `allowed`, and must be left with those in `expected`. */
static void expect_shares(int count, const char *const *allowed, const char *const *expected) {
  hwloc_topology_t topology = NULL;
  cr_assert_eq(hwloc_topology_init(&topology), 0);
  cr_assert_eq(hwloc_topology_set_synthetic(topology, machine), 0);
  cr_assert_eq(hwloc_topology_load(topology), 0);
  hwloc_cpuset_t set = hwloc_bitmap_alloc();
  tally_cpu_mask masks[MOST_RANKS] = {0};
  for (int r = 0; r < count; r++) {
    hwloc_bitmap_list_sscanf(set, allowed[r]);
    masks[r].word[0] = hwloc_bitmap_to_ulong(set);
  }
  for (int r = 0; r < count; r++) {
    char share[64];
    hwloc_bitmap_list_sscanf(set, allowed[r]);
    cr_assert_eq(tally_share_cores(topology, &(tally_processes){masks, count, r}, set, NULL),
                 TALLY_OK);
    hwloc_bitmap_list_snprintf(share, sizeof share, set);
    cr_expect_str_eq(share, expected[r], "rank %d has %s, not %s", r, share, expected[r]);
  }
  cr_expect_eq(tally_share_cores(topology, &(tally_processes){masks, count, count}, set, NULL),
               TALLY_ERROR_ARGUMENT);
  hwloc_bitmap_free(set);
  hwloc_topology_destroy(topology);
}

#define LIST(...)                                                                                  \
  (const char *const[]) { __VA_ARGS__ }

Test(processes, unbound_ranks_get_neighbouring_cores) {
  expect_shares(3, LIST("0-15", "0-15", "0-15"), LIST("0-2,8-10", "3-5,11-13", "6-7,14-15"));
}

Test(processes, ranks_dealt_round_the_sockets_divide_their_own) {
  expect_shares(3, LIST("0-3,8-11", "4-7,12-15", "0-3,8-11"),
                LIST("0-1,8-9", "4-7,12-15", "2-3,10-11"));
}

Test(processes, ranks_with_cores_of_their_own_keep_them) {
  expect_shares(2, LIST("0", "1-7"), LIST("0", "1-7"));
}

Test(processes, a_bound_rank_keeps_its_core_from_an_unbound_one) {
  expect_shares(2, LIST("0-7", "3"), LIST("0-2,4-7", "3"));
}

Test(processes, ranks_with_the_least_choice_are_served_first) {
  expect_shares(4, LIST("0-1", "0-1", "0-3", "0-3"), LIST("0", "1", "2", "3"));
}

Test(processes, more_ranks_than_cores_get_one_each) {
  expect_shares(5, LIST("0-1", "0-1", "0-1", "0-1", "0-1"), LIST("0", "1", "0", "1", "1"));
  expect_shares(2, LIST("0", "8"), LIST("0", "8"));
}
