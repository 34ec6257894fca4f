/* The kernel of the lookups. It chooses a loop for each tile, since each block may have an array of
 * its own. Rare types and layouts take the scalar definition in ops/lookups.h. */
#include "host/kernels/lookups/splines.h"

/* One lookup on one tile. `out` may be one of the operands. */
typedef struct lookup {
  int kind, ndims;
  tally_type type;
  tally_array_words array;
  const tally_word *x[DIMS];
  tally_word *out;
  int64_t count;
} lookup;

typedef void lookup_loop(const lookup *l);

static void each_element(const lookup *l) {
  for (int64_t i = 0; i < l->count; i++)
    l->out[i] =
        tally_lookup_apply(l->kind, l->array, l->x[0][i].real, l->x[1][i].real, l->x[2][i].real);
}

/* ---- Splines. Each loop takes a copy of the lookup, which its stores cannot change. ---- */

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

TALLY_INLINE void splines(lookup l, int order, int ndims, int size, bool first_fastest) {
  const geometry g = geometry_of(l.array, order, ndims);
  for (int64_t i = 0; i < l.count; i += BATCH) {
    const int count = (int)tally_min(l.count - i, BATCH);
    batch b;
    place_batch(&b, &g, l.x, i, count, order, ndims);
    sum_batch(l.out + i, &b, count, (stencil){&g, order, ndims, size}, first_fastest);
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

#define SPLINE_LOOP(order, ndims, size, first_fastest)                                             \
  static void spline_##order##ndims##size##first_fastest(const lookup *l) {                        \
    splines(*l, order, ndims, size, first_fastest);                                                \
  }
#define SPLINE_ENTRY(order, ndims, size, first_fastest)                                            \
  [order][ndims][(size) == sizeof(float)][first_fastest] =                                         \
      spline_##order##ndims##size##first_fastest,
// clang-format off
#define LAYOUTS(X, order, size)                                                                    \
  X(order, 1, size, 0) X(order, 2, size, 0) X(order, 2, size, 1) X(order, 3, size, 0)              \
  X(order, 3, size, 1)
#define SPLINES(X)                                                                                 \
  LAYOUTS(X, 1, 8) LAYOUTS(X, 2, 8) LAYOUTS(X, 3, 8) LAYOUTS(X, 1, 4) LAYOUTS(X, 2, 4)             \
  LAYOUTS(X, 3, 4)
// clang-format on
SPLINES(SPLINE_LOOP)

static lookup_loop *spline_loop(const lookup *l) {
  static lookup_loop *const loops[SIDE][DIMS + 1][2][2] = {SPLINES(SPLINE_ENTRY)};
  const int size = tally_type_size(l->type);
  const bool last_fastest = tally_array_word(l->array, TALLY_ARRAY_STRIDE + l->ndims - 1) == size;
  if (!last_fastest && tally_array_word(l->array, TALLY_ARRAY_STRIDE) != size) return each_element;
  return loops[l->kind][l->ndims][l->type == TALLY_F32][!last_fastest];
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

/* Whether there is an entry, or a whole spline, to read for the elements that have none. */
static bool has_room(const lookup *l) {
  const int order = l->kind < TALLY_LOOKUP_NEAREST ? tally_lookup_order(l->kind) : 0;
  for (int d = 0; d < l->ndims; d++)
    if (tally_array_word(l->array, TALLY_ARRAY_EXTENT + d) <= order) return false;
  return true;
}

static lookup_loop *loop_for(const lookup *l) {
  static lookup_loop *const outsides[] = {outside_1, outside_2, outside_3};
  static lookup_loop *const doubles[] = {doubles_1, doubles_2, doubles_3};
  if (l->ndims < 1 || l->ndims > DIMS) TALLY_UNREACHABLE();
  if (!has_room(l)) return each_element;
  if (tally_lookup_is_outside(l->kind)) return outsides[l->ndims - 1];
  if (l->kind == TALLY_LOOKUP_SPLINE)
    return l->type == TALLY_F64 ? doubles[l->ndims - 1] : any_entries;
  if (l->kind < TALLY_LOOKUP_OUTSIDE) return spline_loop(l);
  if (l->type != TALLY_F64) return each_element;
  return l->kind == TALLY_LOOKUP_COUNT ? count_doubles : nearest_doubles;
}

static void look_up(const tally_task *task, const tally_word *const *at, int64_t count) {
  const tally_array_words array = {at[tally_lookup_array(task->source)], TALLY_GROUP};
  const int64_t declared = tally_array_word(array, TALLY_ARRAY_TYPE);
  const lookup l = {tally_lookup_kind(task->source),
                    tally_array_ndims(declared),
                    tally_entry_type(declared),
                    array,
                    {at[task->operand[0]], at[task->operand[1]], at[task->operand[2]]},
                    task->out,
                    count};
  lookup_loop *loop = loop_for(&l);
  loop(&l);
}

const tally_task_kernel TALLY_FOR_ISA(tally_lookup_kernel) = look_up;
