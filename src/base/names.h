/* A table from names to numbers, and "did you mean" suggestions for a name that is not in it. */
#ifndef TALLY_BASE_NAMES_H
#define TALLY_BASE_NAMES_H

#include "base/arena.h"

#include <stdint.h>
#include <string.h>

/* Characters that need not be terminated. */
typedef struct tally_text {
  const char *start;
  int32_t length;
} tally_text;

/* For messages: printf("'%.*s'", TALLY_SHOW(text)). It shortens a long name, to leave room for the
 * rest of the message. */
#define TALLY_SHOW(text) ((text).length < 64 ? (text).length : 64), (text).start

typedef struct tally_names {
  struct tally_name *entries;
  size_t size; /* a power of two */
} tally_names;

tally_text tally_text_of(const char *terminated);

static inline bool tally_same_text(tally_text a, tally_text b) {
  return a.length == b.length && !memcmp(a.start, b.start, a.length);
}

static inline int tally_lower(int c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }

/* Compares with a lower-case word, in any case and whatever the locale. */
static inline bool tally_text_is(tally_text text, const char *word) {
  for (int32_t i = 0; i < text.length; i++)
    if (tally_lower(text.start[i]) != word[i]) return false;
  return word[text.length] == '\0';
}

/* Makes room for `capacity` names. Returns false if memory runs out. */
bool tally_names_init(tally_names *names, size_t capacity, tally_arena *arena);

/* Adds a name, whose characters must outlive the table, unless it is there already. Returns the
 * number that the name has now. */
int32_t tally_names_add(tally_names *names, tally_text name, int32_t number);

/* Returns the name's number, or -1. */
int32_t tally_names_find(const tally_names *names, tally_text name);

/* The search for a known name that an unknown one may be a misspelling of. Set `wanted` alone to
 * begin.
 * */
typedef struct tally_nearest {
  tally_text wanted, best; /* `best` has no characters until a near candidate is offered */
  int32_t distance;
} tally_nearest;

void tally_nearest_offer(tally_nearest *nearest, tally_text candidate);

/* Offers every name in the table. */
void tally_nearest_search(tally_nearest *nearest, const tally_names *names);

typedef struct tally_advice {
  char text[128];
} tally_advice;

/* The end of a message: "did you mean 'name'?", or `otherwise` if no name was near. */
tally_advice tally_nearest_advice(const tally_nearest *nearest, const char *otherwise);

#endif
