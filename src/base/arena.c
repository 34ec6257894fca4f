/* The arena allocator: zeroed chunks from the heap, which are handed out from front to back. */
#include "base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Every chunk is zeroed whole, and a small plan has several arenas that it hardly fills. */
enum { CHUNK_BYTES = 8192, FIRST_CAPACITY = 16 };

struct tally_arena_chunk {
  struct tally_arena_chunk *next;
  alignas(max_align_t) char bytes[];
};

static char *add_chunk(tally_arena *arena, size_t bytes) {
  struct tally_arena_chunk *chunk = calloc(1, sizeof *chunk + bytes);
  if (!chunk) {
    arena->failed = true;
    return NULL;
  }
  chunk->next = arena->chunks;
  arena->chunks = chunk;
  return chunk->bytes;
}

static void *take(tally_arena *arena, size_t count, size_t size) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2) {
    arena->failed = true;
    return NULL;
  }
  bytes = (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
  if (bytes > CHUNK_BYTES / 4) return add_chunk(arena, bytes);
  if (!arena->next || bytes > arena->left) {
    char *fresh = add_chunk(arena, CHUNK_BYTES);
    if (!fresh) return NULL;
    arena->next = fresh;
    arena->left = CHUNK_BYTES;
  }
  char *taken = arena->next;
  arena->next += bytes;
  arena->left -= bytes;
  return taken;
}

void *tally_arena_take(tally_arena *arena, size_t count, size_t size) {
  void *taken = take(arena, count, size);
  tally_hash_add(&arena->addresses, (intptr_t)taken);
  return taken;
}

char *tally_arena_text(tally_arena *arena, const char *text, size_t length) {
  char *copy = TALLY_NEW(arena, char, length + 1);
  if (copy) memcpy(copy, text, length);
  return copy;
}

void *tally_arena_grow(tally_arena *arena, void *items, size_t count, size_t size) {
  if (count == 0) return tally_arena_take(arena, FIRST_CAPACITY, size);
  const bool full = count >= FIRST_CAPACITY && (count & (count - 1)) == 0;
  if (!full) return items;
  void *larger = tally_arena_take(arena, 2 * count, size);
  if (larger) memcpy(larger, items, count * size);
  return larger;
}

void tally_arena_free(tally_arena *arena) {
  struct tally_arena_chunk *chunk = arena->chunks;
  *arena = (tally_arena){0};
  while (chunk) {
    struct tally_arena_chunk *next = chunk->next;
    free(chunk);
    chunk = next;
  }
}
