/* The kernel of the lookups. It chooses a loop for each tile, since each block may have an array of
 * its own. Rare types and layouts take the scalar definition in ops/lookups.h. */
#include "host/kernels/lookups/gathers.h"

typedef void lookup_loop(const lookup *l);

/* ---- Entries. Each loop takes a copy of the lookup, which its stores cannot change. ---- */

TALLY_INLINE void outside(lookup l, int ndims) {
  const int order = tally_lookup_order(l.kind);
  const geometry g = geometry_of(l.array, order, ndims);
  for (int64_t i = 0; i < l.count; i += LANES)
    store(l.out + i, ~place(&g, l.x, i, order, ndims).inside & 1);
}

TALLY_INLINE void entries(lookup l, int ndims, tally_type type) {
  const geometry g = geometry_of(l.array, 0, ndims);
  for (int64_t i = 0; i < l.count; i += LANES) {
    const places p = place(&g, l.x, i, 0, ndims);
    integers found = {0};
    UP_TO(n, LANES - 1) found[n] = tally_entry_read(type, g.data + p.offset[n]).integer;
    store(l.out + i, choose(p.inside, found, splat_integer(tally_no_entry(type).integer)));
  }
}

#define DIMENSION_LOOPS(ndims)                                                                     \
  static void outside_##ndims(const lookup *l) { outside(*l, ndims); }                             \
  static void doubles_##ndims(const lookup *l) { entries(*l, ndims, TALLY_F64); }
DIMENSION_LOOPS(1)
DIMENSION_LOOPS(2)
DIMENSION_LOOPS(3)

static void any_entries(const lookup *l) {
  if (l->ndims == 1) entries(*l, 1, l->type);
  if (l->ndims == 2) entries(*l, 2, l->type);
  if (l->ndims == 3) entries(*l, 3, l->type);
}

/* ---- Tables of doubles ---- */

/* The bisections of a group go step by step together, so that their loads overlap. */
static void count_doubles(const lookup *l) {
  const char *data = tally_array_data(l->array);
  const int64_t stride = tally_array_word(l->array, TALLY_ARRAY_STRIDE);
  for (int64_t i = 0; i < l->count; i += TALLY_GROUP) {
    const tally_word *x = l->x[0] + i;
    int64_t counts[TALLY_GROUP] = {0};
    for (int64_t left = tally_array_word(l->array, TALLY_ARRAY_EXTENT); left > 0; left /= 2) {
      const int64_t step = left - left / 2;
      const char *ahead = data + (step - 1) * stride;
      UP_TO(n, TALLY_GROUP - 1) {
        const double entry = tally_entry_read(TALLY_F64, ahead + counts[n] * stride).real;
        counts[n] += step & -(int64_t)(entry <= x[n].real);
      }
    }
    for (int n = 0; n < TALLY_GROUP; n++) l->out[i + n].real = (double)counts[n];
  }
}

static void nearest_doubles(const lookup *given) {
  const lookup l = *given;
  const char *data = tally_array_data(l.array);
  const double stride = (double)tally_array_word(l.array, TALLY_ARRAY_STRIDE);
  const reals last = splat((double)(tally_array_word(l.array, TALLY_ARRAY_EXTENT) - 1));
  for (int64_t i = 0; i < l.count; i += LANES) {
    const reals number = round_down(lesser(greater(load(l.x[0] + i), splat(0)), last));
    const integers offsets = low_bits(number * stride + ROUNDER);
    UP_TO(n, LANES - 1) l.out[i + n] = tally_entry_read(TALLY_F64, data + offsets[n]);
  }
}

/* ---- Choosing ---- */

static lookup_loop *loop_for(const lookup *l) {
  static lookup_loop *const outsides[] = {outside_1, outside_2, outside_3};
  static lookup_loop *const doubles[] = {doubles_1, doubles_2, doubles_3};
  if (!has_room(l)) return each_element;
  if (tally_lookup_is_outside(l->kind)) return outsides[l->ndims - 1];
  if (l->kind == TALLY_LOOKUP_SPLINE)
    return l->type == TALLY_F64 ? doubles[l->ndims - 1] : any_entries;
  if (l->type != TALLY_F64) return each_element;
  return l->kind == TALLY_LOOKUP_COUNT ? count_doubles : nearest_doubles;
}

static void look_up(const tally_task *task, const tally_word *const *at, int64_t count) {
  if (tally_lookup_is_gather(tally_lookup_kind(task->lookups->source))) {
    gather_tile(task, at, count);
    return;
  }
  const lookup l = lookup_of(task->lookups, at, count);
  lookup_loop *loop = loop_for(&l);
  loop(&l);
}

const tally_task_kernel TALLY_FOR_ISA(tally_lookup_kernel) = look_up;
