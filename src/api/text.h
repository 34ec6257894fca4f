/* The check that comes before any text is parsed. */
#ifndef TALLY_API_TEXT_H
#define TALLY_API_TEXT_H

#include "base/error.h"

#include <string.h>

static inline tally_status tally_check_text_length(const char *text, tally_error *error) {
  if (strnlen(text, TALLY_MAX_TEXT + 1) <= TALLY_MAX_TEXT) return TALLY_OK;
  return TALLY_FAIL(error, TALLY_ERROR_LIMIT,
                    "the plan's text is longer than the limit of 1 MiB (%d bytes)", TALLY_MAX_TEXT);
}

#endif
