#include "nist.h"

#include "support/harness.h"

#include <stdio.h>
#include <stdlib.h>

static certified *read_nist(const char *path) {
  FILE *file = fopen(path, "r");
  cr_assert_not_null(file, "cannot open %s", path);
  certified *set = test_array(1, sizeof *set);
  bool in_data = false;
  for (char line[256]; fgets(line, sizeof line, file) && set->count < COUNT_OF(set->values);) {
    char *end = line;
    if (strstr(line, "Sample Mean")) set->mean = strtod(strchr(line, ':') + 1, NULL);
    if (strstr(line, "n-1)")) set->deviation = strtod(strchr(line, ':') + 1, NULL);
    if (in_data) set->values[set->count] = strtod(line, &end);
    set->count += end != line;
    in_data |= strncmp(line, "Data: Y", strlen("Data: Y")) == 0;
  }
  (void)fclose(file);
  cr_assert(set->count > 2 && set->deviation > 0, "cannot read %s", path);
  return set;
}

const certified *nist_set(int number) {
  const char *folder = getenv("TALLY_DATA");
  if (!folder || !*folder) cr_skip_test("TALLY_DATA is not set");
  const char *names[NIST_SETS] = {"Lew",     "Lottery", "Mavro",   "Michelso",
                                  "NumAcc1", "NumAcc2", "NumAcc3", "NumAcc4"};
  certified *set = read_nist(test_format("%s/nist/%s.dat", folder, names[number]));
  set->name = names[number];
  return set;
}
