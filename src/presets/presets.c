/* The ready-made plans. The build turns each .tally file of this folder into a row of the table. */
#include "base/error.h"

#include <string.h>

static const struct {
  const char *name;
  const char *text;
} presets[] = {
#include "preset_rows.inc"
};

tally_status tally_preset(const char *name, const char **text, tally_error *error) {
  TALLY_REQUIRE(name, error);
  TALLY_REQUIRE(text, error);
  for (size_t i = 0; i < sizeof presets / sizeof *presets; i++) {
    if (strcmp(name, presets[i].name) != 0) continue;
    *text = presets[i].text;
    return TALLY_OK;
  }
  return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "unknown preset `%.100s`; the presets are %s",
                    name, TALLY_PRESET_NAMES);
}
