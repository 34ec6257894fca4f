/* What every stage of compilation shares. All its memory is in arenas, so a stage that fails
 * describes why and jumps straight back to tally_plan_create. */
#ifndef TALLY_PLANNER_COMPILER_H
#define TALLY_PLANNER_COMPILER_H

#include "base/arena.h"
#include "tally.h"

#include <setjmp.h>

/* A place in the plan's text, counted from 1. All zero is no place. */
typedef struct tally_place {
  int32_t line, column;
} tally_place;

typedef struct tally_compiler {
  tally_arena arena; /* freed when compilation ends */
  tally_error failure;
  bool needs_compound; /* it has not failed, but must start again; see staging.h */
  jmp_buf exit;
} tally_compiler;

_Noreturn void tally_compiler_fail(tally_compiler *compiler, tally_status status, tally_place place,
                                   const char *format, ...) __attribute__((format(printf, 4, 5)));

#define TALLY_REJECT(compiler, place, ...)                                                         \
  tally_compiler_fail(compiler, TALLY_ERROR_PLAN, place, __VA_ARGS__)

/* Returns `allocated`, or ends the compilation for lack of memory if it is NULL. */
void *tally_compiler_check(tally_compiler *compiler, void *allocated)
    __attribute__((returns_nonnull));

#define TALLY_SCRATCH(compiler, type, count)                                                       \
  ((type *)tally_compiler_check(compiler, TALLY_NEW(&(compiler)->arena, type, count)))

/* Makes room for one more item after the `count` in `items`. */
#define TALLY_GROW(compiler, items, count)                                                         \
  ((items) = tally_compiler_check(                                                                 \
       compiler, tally_arena_grow(&(compiler)->arena, items, count, sizeof *(items))))

#endif
