#include "failure.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void tally_recorder_describe(tally_error *error, tally_status status, const char *format, ...) {
  *error = (tally_error){.status = status};
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
}

const char *tally_path_tail(const char *path) {
  enum { MOST = 200 };
  const size_t length = strlen(path);
  return length > MOST ? path + length - MOST : path;
}

void tally_describe_errno(tally_error *error, const char *path, const char *action, int number) {
  tally_recorder_describe(error, TALLY_ERROR_FILE, "%s: cannot %s: %s", tally_path_tail(path),
                          action, strerror(number));
}

tally_status tally_recorder_check_reserved(const int64_t *reserved, size_t bytes, const char *what,
                                           tally_error *error) {
  for (size_t i = 0; i < bytes / sizeof *reserved; i++)
    if (reserved[i])
      return FAIL(error, TALLY_ERROR_ARGUMENT,
                  "`reserved` in %s is not zero: initialise the struct with {0}", what);
  return TALLY_OK;
}
