/* The hash table of names, and the search for the name that a misspelt one may stand for. */
#include "base/names.h"

#include "base/hash.h"

#include <sys/param.h>

#include <stdio.h>
#include <string.h>

struct tally_name {
  tally_text text;
  int32_t number;
};

tally_text tally_text_of(const char *terminated) {
  return (tally_text){terminated, (int32_t)strnlen(terminated, INT32_MAX)};
}

bool tally_names_init(tally_names *names, size_t capacity, tally_arena *arena) {
  names->size = 4;
  while (names->size < 2 * capacity) names->size *= 2;
  names->entries = TALLY_NEW(arena, struct tally_name, names->size);
  return names->entries != NULL;
}

/* The entry that holds the name, or the empty one where it belongs. */
static struct tally_name *entry_for(const tally_names *names, tally_text name) {
  uint64_t hash = 0;
  for (int32_t i = 0; i < name.length; i++) hash = hash * 131 + (unsigned char)name.start[i];
  for (size_t i = tally_scramble(hash);; i++) {
    struct tally_name *entry = &names->entries[i & (names->size - 1)];
    if (!entry->text.start) return entry;
    if (tally_same_text(entry->text, name)) return entry;
  }
}

int32_t tally_names_add(tally_names *names, tally_text name, int32_t number) {
  struct tally_name *entry = entry_for(names, name);
  if (!entry->text.start) *entry = (struct tally_name){name, number};
  return entry->number;
}

int32_t tally_names_find(const tally_names *names, tally_text name) {
  const struct tally_name *entry = entry_for(names, name);
  return entry->text.start ? entry->number : -1;
}

/* Only this many characters are compared, which bounds the time of a search. */
enum { COMPARED = 48 };
/* The costs of typing errors. Changing the case of every letter costs less than one swap of
 * neighbours, or one edit (an insertion, a deletion or a replacement). */
enum { CASE_COST = 1, SWAP_COST = 63, EDIT_COST = 64 };

static int change_cost(char a, char b) {
  if (a == b) return 0;
  return tally_lower(a) == tally_lower(b) ? CASE_COST : EDIT_COST;
}

/* Edit distance, in which a change of case and a swap of neighbours are the likeliest slips. */
static int distance(tally_text a, tally_text b) {
  const int na = MIN(a.length, COMPARED);
  const int nb = MIN(b.length, COMPARED);
  int16_t cost[COMPARED + 1][COMPARED + 1];
  for (int i = 0; i <= na; i++) cost[i][0] = (int16_t)(i * EDIT_COST);
  for (int j = 0; j <= nb; j++) cost[0][j] = (int16_t)(j * EDIT_COST);
  for (int i = 1; i <= na; i++)
    for (int j = 1; j <= nb; j++) {
      int best = MIN(cost[i - 1][j], cost[i][j - 1]) + EDIT_COST;
      best = MIN(best, cost[i - 1][j - 1] + change_cost(a.start[i - 1], b.start[j - 1]));
      if (i > 1 && j > 1 && a.start[i - 1] == b.start[j - 2] && a.start[i - 2] == b.start[j - 1])
        best = MIN(best, cost[i - 2][j - 2] + SWAP_COST);
      cost[i][j] = (int16_t)best;
    }
  return cost[na][nb];
}

/* The most swaps and edits by which two names may differ and still be taken for the same word. */
static int most_slips(tally_text a, tally_text b) {
  if (a.length >= 8 || b.length >= 8) return 2;
  return a.length >= 3 || b.length >= 3 || a.length != b.length;
}

void tally_nearest_offer(tally_nearest *nearest, tally_text candidate) {
  const int32_t found = distance(nearest->wanted, candidate);
  if (found / SWAP_COST > most_slips(nearest->wanted, candidate)) return;
  if (nearest->best.start && found >= nearest->distance) return;
  nearest->best = candidate;
  nearest->distance = found;
}

void tally_nearest_search(tally_nearest *nearest, const tally_names *names) {
  for (size_t i = 0; i < names->size; i++)
    if (names->entries[i].text.start) tally_nearest_offer(nearest, names->entries[i].text);
}

tally_advice tally_nearest_advice(const tally_nearest *nearest, const char *otherwise) {
  tally_advice advice;
  if (nearest->best.start)
    (void)snprintf(advice.text, sizeof advice.text, "did you mean '%.*s'?",
                   TALLY_SHOW(nearest->best));
  else
    (void)snprintf(advice.text, sizeof advice.text, "%s", otherwise);
  return advice;
}
