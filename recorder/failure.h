/* How the recorder's functions fail. Inside it, `error` is never NULL. */
#ifndef TALLY_RECORDER_FAILURE_H
#define TALLY_RECORDER_FAILURE_H

#include "tally.h"

#include <stdbool.h>
#include <stddef.h>

void tally_recorder_describe(tally_error *error, tally_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The end of a path, short enough to leave room for the rest of a message. */
const char *tally_path_tail(const char *path);

/* "PATH: cannot ACTION: " and the words for `number`, which is a value of errno. */
void tally_describe_errno(tally_error *error, const char *path, const char *action, int number);

/* Each describes a failure, and has its status as its value. */
#define FAIL(error, status, ...) (tally_recorder_describe(error, status, __VA_ARGS__), (status))
#define FAIL_MEMORY(error) FAIL(error, TALLY_ERROR_MEMORY, "out of memory for the recorder")
#define FAIL_FILE(error, path, action, number)                                                     \
  (tally_describe_errno(error, path, action, number), TALLY_ERROR_FILE)

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
  do {                                                                                             \
    const tally_status tried = (call);                                                             \
    if (tried != TALLY_OK) return tried;                                                           \
  } while (0)

/* Refuses a NULL argument. */
#define REQUIRE(argument, error)                                                                   \
  do {                                                                                             \
    if (!(argument)) return FAIL(error, TALLY_ERROR_ARGUMENT, "`%s` is NULL", #argument);          \
  } while (0)

/* Refuses a struct whose `reserved` array is not zero. */
tally_status tally_recorder_check_reserved(const int64_t *reserved, size_t bytes, const char *what,
                                           tally_error *error);

/* Ends a public function, whose caller's `error` may be NULL. */
static inline tally_status tally_hand_over(tally_status status, const tally_error *cause,
                                           tally_error *error) {
  if (status && error) *error = *cause;
  return status;
}

#endif
