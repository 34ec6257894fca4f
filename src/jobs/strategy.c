/* Parses the environment variable TALLY_STRATEGY. */
#include "jobs/strategy.h"

#include "base/error.h"
#include "base/names.h"

#include <stdlib.h>
#include <string.h>

#define NAME(constant, name) name,
static const char *const names[TALLY_NSTRATEGIES] = {TALLY_STRATEGIES(NAME)};

static tally_status force(tally_text name, uint64_t *forced, tally_error *error) {
  tally_nearest nearest = {name};
  for (int s = 0; s < TALLY_NSTRATEGIES; s++) {
    if (tally_text_is(name, names[s])) {
      *forced |= (uint64_t)1 << s;
      return TALLY_OK;
    }
    tally_nearest_offer(&nearest, tally_text_of(names[s]));
  }
  return TALLY_FAIL(
      error, TALLY_ERROR_ARGUMENT, "unknown strategy '%.*s' in TALLY_STRATEGY; %s",
      TALLY_SHOW(name),
      tally_nearest_advice(&nearest, "the manual's pages on the back ends list them").text);
}

tally_status tally_read_strategies(uint64_t *forced, tally_error *error) {
  const char *list = getenv("TALLY_STRATEGY"); // NOLINT(concurrency-mt-unsafe)
  *forced = 0;
  while (list && *(list += strspn(list, ", "))) {
    const tally_text name = {list, (int32_t)strcspn(list, ", ")};
    TALLY_TRY(force(name, forced, error));
    list += name.length;
  }
  return TALLY_OK;
}
