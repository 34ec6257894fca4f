/* CPU quotas, read from imitations of /proc and /sys. */
#include "host/machine/topology.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static char root[] = "/tmp/tally-quota-XXXXXX";

static void make_root(void) { cr_assert_not_null(mkdtemp(root)); }

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  return remove(path);
}

static void remove_root(void) { nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

TestSuite(quota, .init = make_root, .fini = remove_root);

static void put(const char *name, const char *text) {
  char path[256];
  (void)snprintf(path, sizeof path, "%s/%s", root, name);
  for (char *slash = strchr(path + sizeof root, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(path, 0700);
    *slash = '/';
  }
  FILE *file = fopen(path, "w");
  cr_assert_not_null(file);
  cr_assert_geq(fputs(text, file), 0);
  cr_assert_eq(fclose(file), 0);
}

Test(quota, there_may_be_none) {
  cr_expect_eq(tally_cpu_quota(root), INT32_MAX);
  put("proc/self/cgroup", "0::/\n");
  put("sys/fs/cgroup/cpu.max", "max 100000\n");
  cr_expect_eq(tally_cpu_quota(root), INT32_MAX);
}

Test(quota, version_2_takes_the_least_of_a_group_and_its_ancestors) {
  put("proc/self/cgroup", "0::/slurm/job/step\n");
  put("sys/fs/cgroup/slurm/job/step/cpu.max", "800000 100000\n");
  cr_expect_eq(tally_cpu_quota(root), 8);
  put("sys/fs/cgroup/slurm/cpu.max", "350000 100000\n");
  cr_expect_eq(tally_cpu_quota(root), 3);
  put("sys/fs/cgroup/cpu.max", "50000 100000\n");
  cr_expect_eq(tally_cpu_quota(root), 1);
}

Test(quota, version_1_in_a_container_that_sees_only_its_own_group) {
  put("proc/self/cgroup", "5:cpuset:/docker/x\n4:cpu,cpuacct:/docker/x\n0::/\n");
  put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  cr_expect_eq(tally_cpu_quota(root), INT32_MAX);
  put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "400000\n");
  cr_expect_eq(tally_cpu_quota(root), 4);
}
