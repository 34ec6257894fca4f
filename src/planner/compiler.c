/* Ends a compilation that has failed, with a message that names the line and column. */
#include "planner/compiler.h"

#include <stdarg.h>
#include <stdio.h>

void tally_compiler_fail(tally_compiler *compiler, tally_status status, tally_place place,
                         const char *format, ...) {
  tally_error *failure = &compiler->failure;
  *failure = (tally_error){.status = status, .line = place.line, .column = place.column};
  int used = 0;
  if (place.line)
    used = snprintf(failure->message, sizeof failure->message, "line %d, column %d: ", place.line,
                    place.column);
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(failure->message + used, sizeof failure->message - used, format, arguments);
  va_end(arguments);
  longjmp(compiler->exit, 1);
}

void *tally_compiler_check(tally_compiler *compiler, void *allocated) {
  if (allocated) return allocated;
  tally_compiler_fail(compiler, TALLY_ERROR_MEMORY, (tally_place){0}, "out of memory for the plan");
}
