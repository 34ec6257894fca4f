/* How a function reports a failure: it describes the cause in a tally_error and returns the
 * status. */
#ifndef TALLY_BASE_ERROR_H
#define TALLY_BASE_ERROR_H

#include "tally.h"

#include <stdbool.h>
#include <stddef.h>

/* Describes a failure in `error`, which may be NULL. */
void tally_error_set(tally_error *error, tally_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));

/* The same, as an expression whose value is `status`: return TALLY_FAIL(error, status, ...). */
#define TALLY_FAIL(error, status, ...) (tally_error_set(error, status, __VA_ARGS__), (status))

#define TALLY_OUT_OF_MEMORY(error, what)                                                           \
  TALLY_FAIL(error, TALLY_ERROR_MEMORY, "out of memory for %s", what)

/* Returns `status`, and describes it with `cause` if it is a failure. */
static inline tally_status tally_pass_on(tally_status status, const tally_error *cause,
                                         tally_error *error) {
  if (status && error) *error = *cause;
  return status;
}

/* Returns from the calling function if `call` fails. */
#define TALLY_TRY(call)                                                                            \
  do {                                                                                             \
    const tally_status tally_tried = (call);                                                       \
    if (tally_tried != TALLY_OK) return tally_tried;                                               \
  } while (0)

/* Returns from the calling public function if one of its arguments is NULL. */
#define TALLY_REQUIRE(argument, error)                                                             \
  do {                                                                                             \
    if (!(argument))                                                                               \
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "%s: `%s` is NULL", __func__, #argument);     \
  } while (0)

typedef struct tally_index_words {
  char text[TALLY_MAX_DIMS * sizeof ", -9223372036854775808"];
} tally_index_words;

/* For messages: "1, 2, 3". */
tally_index_words tally_index_text(const int64_t *index, int ndims);

/* `name` is that of the argument or the field. */
tally_status tally_check_not_negative(int64_t value, const char *name, tally_error *error);

/* Refuses a struct whose `reserved` array is not zero. `what` names the struct. */
tally_status tally_check_reserved(const int64_t *reserved, size_t bytes, const char *what,
                                  tally_error *error);

#endif
