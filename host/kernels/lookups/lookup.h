/* One lookup on one tile, and the loop that serves any. */
#ifndef TALLY_HOST_KERNELS_LOOKUPS_LOOKUP_H
#define TALLY_HOST_KERNELS_LOOKUPS_LOOKUP_H

#include "host/kernels/lookups/places.h"
#include "plan/program.h"

/* `out` may be one of the operands. */
typedef struct lookup {
  int kind, ndims;
  tally_type type;
  tally_array_words array;
  const tally_word *x[DIMS];
  tally_word *out;
  int64_t count;
} lookup;

TALLY_INLINE lookup lookup_of(const tally_instruction *instruction, const tally_word *const *at,
                              int64_t count) {
  const tally_array_words array = {at[tally_lookup_array(instruction->source)], TALLY_GROUP};
  const int64_t declared = tally_array_word(array, TALLY_ARRAY_TYPE);
  const int ndims = tally_array_ndims(declared);
  if (ndims < 1 || ndims > DIMS) TALLY_UNREACHABLE();
  return (lookup){tally_lookup_kind(instruction->source),
                  ndims,
                  tally_entry_type(declared),
                  array,
                  {at[instruction->arg[0]], at[instruction->arg[1]], at[instruction->arg[2]]},
                  (tally_word *)at[instruction->out], /* a slot, since no load is written */
                  count};
}

TALLY_INLINE lookup some_elements_of(const lookup *whole, int64_t first, int64_t count) {
  lookup part = *whole;
  UP_TO(d, DIMS - 1) part.x[d] += first;
  part.out += first;
  part.count = count;
  return part;
}

static void each_element(const lookup *l) {
  for (int64_t i = 0; i < l->count; i++)
    l->out[i] =
        tally_lookup_apply(l->kind, l->array, l->x[0][i].real, l->x[1][i].real, l->x[2][i].real);
}

/* Whether there is an entry, or a whole spline, to read for the elements that have none. */
static bool has_room(const lookup *l) {
  const int order = l->kind < TALLY_LOOKUP_NEAREST ? tally_lookup_order(l->kind) : 0;
  for (int d = 0; d < l->ndims; d++)
    if (tally_array_word(l->array, TALLY_ARRAY_EXTENT + d) <= order) return false;
  return true;
}

#endif
