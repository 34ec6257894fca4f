/* The CPU quota of a container or a batch job, which hwloc does not report. */
#include "host/machine/topology.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATH_BYTES = 1024 };

/* Reads up to two integers from the start of a file; those that are missing, or "max", are 0. */
static void read_integers(const char *folder, const char *name, long long numbers[2]) {
  char text[2 * PATH_BYTES];
  numbers[0] = numbers[1] = 0;
  if (snprintf(text, sizeof text, "%s/%s", folder, name) >= (int)sizeof text) return;
  FILE *file = fopen(text, "re");
  if (!file) return;
  char *next = fgets(text, sizeof text, file);
  for (int i = 0; next && i < 2; i++) numbers[i] = strtoll(next, &next, 10);
  (void)fclose(file);
}

static int32_t quota_of_group(const char *folder, bool unified) {
  long long quota[2];
  long long period[2];
  read_integers(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", quota);
  if (unified)
    period[0] = quota[1];
  else
    read_integers(folder, "cpu.cfs_period_us", period);
  if (quota[0] <= 0 || period[0] <= 0 || quota[0] / period[0] >= INT32_MAX) return INT32_MAX;
  return quota[0] < period[0] ? 1 : (int32_t)(quota[0] / period[0]);
}

/* A group is bound by the quota of each of its ancestors too. */
static int32_t quota_along(const char *root, const char *controllers, const char *group) {
  char folder[PATH_BYTES];
  const int length =
      snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, controllers, group);
  if (length < 0 || length >= (int)sizeof folder) return INT32_MAX;
  const char *top = folder + length - strlen(group);
  int32_t least = INT32_MAX;
  for (char *end = folder + length; end && end >= top; end = strrchr(folder, '/')) {
    *end = '\0';
    const int32_t quota = quota_of_group(folder, !*controllers);
    if (quota < least) least = quota;
  }
  return least;
}

static bool controls_cpu(const char *controllers) {
  for (const char *name = controllers; name; name = strchr(name + 1, ',')) {
    const char *start = name + (*name == ',');
    if (!*controllers || (strcspn(start, ",") == 3 && !strncmp(start, "cpu", 3))) return true;
  }
  return false;
}

int32_t tally_cpu_quota(const char *root) {
  char line[PATH_BYTES];
  (void)snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
  FILE *file = fopen(line, "re");
  if (!file) return INT32_MAX;
  int32_t least = INT32_MAX;
  /* Each line is "number:controllers:group". Version 2 lists no controllers. */
  while (fgets(line, sizeof line, file)) {
    line[strcspn(line, "\n")] = '\0';
    char *controllers = strchr(line, ':');
    char *group = controllers ? strchr(++controllers, ':') : NULL;
    if (!group) continue;
    *group++ = '\0';
    const int32_t quota = controls_cpu(controllers) ? quota_along(root, controllers, group) : least;
    if (quota < least) least = quota;
  }
  (void)fclose(file);
  return least;
}
