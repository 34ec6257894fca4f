/* Many small allocations that are freed together. */
#ifndef TALLY_BASE_ARENA_H
#define TALLY_BASE_ARENA_H

#include "base/hash.h"

#include <stdbool.h>
#include <stddef.h>

/* All zero is an empty arena. */
typedef struct tally_arena {
  struct tally_arena_chunk *chunks;
  char *next;
  size_t left;
  tally_hash addresses; /* a hash of every address that it has handed out */
  bool failed;          /* an allocation has failed */
} tally_arena;

/* Returns `count` zeroed items, or NULL. A count of 0 is fine. */
void *tally_arena_take(tally_arena *arena, size_t count, size_t size);
#define TALLY_NEW(arena, type, count) ((type *)tally_arena_take(arena, count, sizeof(type)))

/* Returns a terminated copy of `length` characters, or NULL. */
char *tally_arena_text(tally_arena *arena, const char *text, size_t length);

/* Returns an array with room for one more than the `count` items in `items`, or NULL. The array
 * must have been made by this function alone, starting from a count of 0. */
void *tally_arena_grow(tally_arena *arena, void *items, size_t count, size_t size);

void tally_arena_free(tally_arena *arena);

#endif
