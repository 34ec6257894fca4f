/* Fills in a caller's tally_error, and formats the parts that many messages share. */
#include "base/error.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void tally_error_set(tally_error *error, tally_status status, const char *format, ...) {
  if (!error) return;
  error->status = status;
  error->line = error->column = 0;
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
}

tally_status tally_check_not_negative(int64_t value, const char *name, tally_error *error) {
  if (value >= 0) return TALLY_OK;
  return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "`%s` is negative (%" PRId64 ")", name, value);
}

tally_status tally_check_reserved(const int64_t *reserved, size_t bytes, const char *what,
                                  tally_error *error) {
  for (size_t i = 0; i < bytes / sizeof *reserved; i++)
    if (reserved[i])
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                        "`reserved` in %s is not zero: initialise the struct with {0}, or link the "
                        "newer Tally whose header the program was built with",
                        what);
  return TALLY_OK;
}

tally_index_words tally_index_text(const int64_t *index, int ndims) {
  tally_index_words words = {""};
  for (int d = 0, used = 0; d < ndims; d++)
    used += snprintf(words.text + used, sizeof words.text - used, "%s%" PRId64, d ? ", " : "",
                     index[d]);
  return words;
}
