/* Runs several splines of one order together, some elements at a time, so that the shape
 * factors along each coordinate are found once. */
#ifndef TALLY_HOST_KERNELS_LOOKUPS_GATHERS_H
#define TALLY_HOST_KERNELS_LOOKUPS_GATHERS_H

#include "host/kernels/lookups/lookup.h"
#include "host/kernels/lookups/splines.h"

/* ---- A loop for each order, number of dimensions and layout ---- */

typedef void shape_loop(shape_factors *s, const tally_word *x, int count);
typedef void place_loop(placed_splines *p, shape_factors *own, const geometry *g,
                        const tally_word *const *x, int count);
typedef void sum_loop(tally_word *out, const placed_splines *p, const geometry *g, int count);

#define SHAPE_LOOP(order)                                                                          \
  static void shape_##order(shape_factors *s, const tally_word *x, int count) {                    \
    find_shape(s, x, count, order);                                                                \
  }
#define PLACE_LOOP(order, ndims)                                                                   \
  static void place_##order##ndims(placed_splines *p, shape_factors *own, const geometry *g,       \
                                   const tally_word *const *x, int count) {                        \
    if (shapes_fit(p, g, ndims))                                                                   \
      place_shapes(p, *g, count, ndims);                                                           \
    else                                                                                           \
      place_anew(p, own, *g, x, count, order, ndims);                                              \
  }
#define SUM_LOOP(order, ndims, size, first_fastest)                                                \
  static void sum_##order##ndims##size##first_fastest(tally_word *out, const placed_splines *p,    \
                                                      const geometry *g, int count) {              \
    sum_splines(out, p, count, (summation){*g, order, ndims, size}, first_fastest);                \
  }
#define SHAPE_ENTRY(order) [order] = shape_##order,
#define PLACE_ENTRY(order, ndims) [order][ndims] = place_##order##ndims,
#define SUM_ENTRY(order, ndims, size, first_fastest)                                               \
  [order][ndims][(size) == sizeof(float)][first_fastest] = sum_##order##ndims##size##first_fastest,
// clang-format off
#define SHAPES(X) X(1) X(2) X(3)
#define PLACES(X) X(1, 1) X(1, 2) X(1, 3) X(2, 1) X(2, 2) X(2, 3) X(3, 1) X(3, 2) X(3, 3)
#define LAYOUTS(X, order, size)                                                                    \
  X(order, 1, size, 0) X(order, 2, size, 0) X(order, 2, size, 1) X(order, 3, size, 0)              \
  X(order, 3, size, 1)
#define SUMS(X)                                                                                    \
  LAYOUTS(X, 1, 8) LAYOUTS(X, 2, 8) LAYOUTS(X, 3, 8) LAYOUTS(X, 1, 4) LAYOUTS(X, 2, 4)             \
  LAYOUTS(X, 3, 4)
// clang-format on
SHAPES(SHAPE_LOOP)
PLACES(PLACE_LOOP)
SUMS(SUM_LOOP)

/* NULL if the array must be read one element at a time. */
static sum_loop *sum_loop_for(const lookup *l) {
  static sum_loop *const loops[SIDE][DIMS + 1][2][2] = {SUMS(SUM_ENTRY)};
  const int size = tally_type_size(l->type);
  const bool last_fastest = tally_array_word(l->array, TALLY_ARRAY_STRIDE + l->ndims - 1) == size;
  if (!has_room(l) || (!last_fastest && tally_array_word(l->array, TALLY_ARRAY_STRIDE) != size))
    return NULL;
  return loops[l->kind][l->ndims][l->type == TALLY_F32][!last_fastest];
}

/* ---- A tile ---- */

typedef struct component {
  lookup l;
  geometry g;
  sum_loop *sum;
  const shape_factors *shared[DIMS];
} component;

typedef struct gather {
  component components[TALLY_GATHER_COMPONENTS];
  const tally_word *coordinates[TALLY_GATHER_COORDINATES];
  shape_factors shapes[TALLY_GATHER_COORDINATES], own[DIMS];
  int ncoordinates;
} gather;

static const shape_factors *shape_of(gather *all, const tally_word *x) {
  int c = 0;
  while (c < all->ncoordinates && all->coordinates[c] != x) c++;
  assert(c < TALLY_GATHER_COORDINATES);
  if (c == all->ncoordinates) all->coordinates[all->ncoordinates++] = x;
  return &all->shapes[c];
}

static void gather_component(gather *all, const component *c, int64_t first, int count) {
  static place_loop *const place_loops[SIDE][DIMS + 1] = {PLACES(PLACE_ENTRY)};
  const lookup l = some_elements_of(&c->l, first, count);
  if (!c->sum) {
    each_element(&l);
    return;
  }
  placed_splines placed;
  UP_TO(d, DIMS - 1) placed.along[d] = c->shared[d];
  place_loops[l.kind][l.ndims](&placed, all->own, &c->g, l.x, count);
  c->sum(l.out, &placed, &c->g, count);
}

/* A component may write over a coordinate that no later one has, so they run in order. */
static void gather_tile(const tally_task *task, const tally_word *const *at, int64_t count) {
  static shape_loop *const shape_loops[SIDE] = {SHAPES(SHAPE_ENTRY)};
  const int order = tally_lookup_kind(task->lookups->source);
  gather all;
  all.ncoordinates = 0;
  for (int n = 0; n < task->nlookups; n++) {
    component *c = &all.components[n];
    c->l = lookup_of(&task->lookups[n], at, count);
    c->g = geometry_of(c->l.array, order, DIMS);
    c->sum = sum_loop_for(&c->l);
    UP_TO(d, DIMS - 1) c->shared[d] = shape_of(&all, c->l.x[d]);
  }
  tally_lookahead *ahead = task->lookahead;
  const int64_t turns = tally_max(1, tally_ceil_div(count, GATHERED) * task->nlookups);
  const int64_t pieces = tally_ceil_div(tally_max(ahead->end - ahead->next, 0), turns);
  for (int64_t first = 0; first < count; first += GATHERED) {
    const int length = (int)tally_min(count - first, GATHERED);
    for (int c = 0; c < all.ncoordinates; c++)
      shape_loops[order](&all.shapes[c], all.coordinates[c] + first, length);
    for (int n = 0; n < task->nlookups; n++) {
      for (int64_t p = 0; p < pieces; p++) tally_prefetch_next(ahead);
      gather_component(&all, &all.components[n], first, length);
    }
  }
}

#endif
