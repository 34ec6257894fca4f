/* The six components of an electromagnetic field on a Yee mesh, gathered at particles into the sums
 * of w E^2 and w B^2. Particles are sorted by tile, and lie at random within theirs. */
#include "cases/gathers.h"

#include "cases/loops.h"

#include <math.h>

static const char *const components[GATHER_COMPONENTS] = {"Ex", "Ey", "Ez", "Bx", "By", "Bz"};

/* ---- A loop for this one job, as a particle-in-cell code would write it ---- */

typedef struct shape {
  int64_t first;
  double weight[4];
} shape;

BENCH_INLINE shape shape_at(int order, double x) {
  const double cell = floor(x), t = x - cell, u = 1 - t;
  if (order == 1) return (shape){(int64_t)cell, {u, t}};
  return (shape){(int64_t)cell - 1,
                 {u * u * u * (1.0 / 6), 2.0 / 3 - t * t * (1 - 0.5 * t),
                  2.0 / 3 - u * u * (1 - 0.5 * u), t * t * t * (1.0 / 6)}};
}

typedef double two __attribute__((vector_size(16), aligned(8), may_alias));
typedef double four __attribute__((vector_size(32), aligned(8), may_alias));

/* Each row along x is one vector, since compilers do not find that by themselves. */
#define GATHER(name, order, row)                                                                   \
  BENCH_INLINE double name(const double *field, const shape *x, const shape *y, const shape *z) {  \
    const double *corner = field + gather_entry(x->first, y->first, z->first);                     \
    row total = {0};                                                                               \
    for (int k = 0; k <= (order); k++) {                                                           \
      row plane = y->weight[0] * *(const row *)(corner + gather_entry(0, 0, k));                   \
      for (int j = 1; j <= (order); j++)                                                           \
        plane += y->weight[j] * *(const row *)(corner + gather_entry(0, j, k));                    \
      total = k ? total + z->weight[k] * plane : z->weight[0] * plane;                             \
    }                                                                                              \
    double sum = x->weight[0] * total[0];                                                          \
    for (int i = 1; i <= (order); i++) sum += x->weight[i] * total[i];                             \
    return sum;                                                                                    \
  }
GATHER(gather_linear, 1, two)
GATHER(gather_cubic, 3, four)

/* The loop that most codes have: three nested loops over the entries. */
BENCH_INLINE double gather_plainly(int order, const double *field, const shape *x, const shape *y,
                                   const shape *z) {
  double sum = 0;
  for (int k = 0; k <= order; k++)
    for (int j = 0; j <= order; j++)
      for (int i = 0; i <= order; i++)
        sum += x->weight[i] * y->weight[j] * z->weight[k] *
               field[gather_entry(x->first + i, y->first + j, z->first + k)];
  return sum;
}

/* The shapes at nodes and at centres are found once, for all the components. */
BENCH_INLINE void loop(int order, bool by_rows, int64_t count, const void *const *in,
                       void *const *out) {
  const double *w = in[GATHER_W];
  double sums[2] = {0};
  for (int64_t box = 0; box < gather_boxes(count); box++) {
    const double *fields =
        (const double *)in[GATHER_FIELDS] + gather_field(box, 0) +
        gather_entry(GATHER_GHOSTS - box * GATHER_BOX, GATHER_GHOSTS, GATHER_GHOSTS);
    const int64_t end = gather_first(count, (box + 1) * GATHER_TILES);
    for (int64_t p = gather_first(count, box * GATHER_TILES); p < end; p++) {
      shape shapes[3][2];
#pragma GCC unroll 3
      for (int d = 0; d < 3; d++) {
        const double x = (((const double *)in[d])[p] - GATHER_LOW) * GATHER_CELLS_PER_UNIT;
        shapes[d][0] = shape_at(order, x);
        shapes[d][1] = shape_at(order, x - 0.5);
      }
      double squares[2] = {0};
#pragma GCC unroll 6
      for (int c = 0; c < GATHER_COMPONENTS; c++) {
        const double *field = fields + gather_field(0, c);
        const shape *x = &shapes[0][gather_is_centred(c, 0)];
        const shape *y = &shapes[1][gather_is_centred(c, 1)];
        const shape *z = &shapes[2][gather_is_centred(c, 2)];
        const double value = !by_rows     ? gather_plainly(order, field, x, y, z)
                             : order == 1 ? gather_linear(field, x, y, z)
                                          : gather_cubic(field, x, y, z);
        squares[c / 3] += value * value;
      }
      for (int s = 0; s < 2; s++) sums[s] += w[p] * squares[s];
    }
  }
  for (int s = 0; s < 2; s++) *(double *)out[s] = sums[s];
}

#define LOOP(name, order, by_rows)                                                                 \
  static void name(int64_t count, const void *const *in, void *const *out) {                       \
    loop(order, by_rows, count, in, out);                                                          \
  }
LOOP(linear, 1, true)
LOOP(cubic, 3, true)
LOOP(plain_linear, 1, false)
LOOP(plain_cubic, 3, false)

/* ---- Tally ---- */

static const char *text_of(bench_trial *trial, int order) {
  const char *text = "i = (x - low) * scale; j = (y - low) * scale; k = (z - low) * scale\n"
                     "electric = sum(w * (_Ex^2 + _Ey^2 + _Ez^2))\n"
                     "magnetic = sum(w * (_Bx^2 + _By^2 + _Bz^2))\n";
  for (int c = 0; c < GATHER_COMPONENTS; c++) {
    const char *shift[3];
    for (int d = 0; d < 3; d++) shift[d] = gather_is_centred(c, d) ? " - 0.5" : "";
    text = bench_format(trial, "%s_%s = interp(%s, %d, i%s, j%s, k%s)\n", text, components[c],
                        components[c], order, shift[0], shift[1], shift[2]);
  }
  return text;
}

static void add_tile(bench_trial *trial, tally_blocks *blocks, bench_array *const *inputs,
                     int64_t tile) {
  const int64_t count = inputs[0]->count, first = gather_first(count, tile);
  const int64_t box = tile / GATHER_TILES, word = sizeof(double);
  const int64_t strides[] = {word, word * gather_entry(0, 1, 0), word * gather_entry(0, 0, 1)};
  tally_view views[GATHER_FIELDS];
  tally_array_param arrays[GATHER_COMPONENTS];
  tally_value params[GATHER_COMPONENTS];
  for (int c = 0; c < GATHER_FIELDS; c++)
    views[c] = (tally_view){(double *)inputs[c]->data + first};
  for (int c = 0; c < GATHER_COMPONENTS; c++) {
    arrays[c] =
        (tally_array_param){(double *)inputs[GATHER_FIELDS]->data + gather_field(box, c),
                            {GATHER_PITCH, GATHER_PITCH, GATHER_PITCH},
                            {box * GATHER_BOX - GATHER_GHOSTS, -GATHER_GHOSTS, -GATHER_GHOSTS},
                            strides};
    params[c] = tally_value_of_array(&arrays[c]);
  }
  bench_add_block(trial, blocks,
                  (tally_block){{gather_first(count, tile + 1) - first}, {0}, tile, views, params});
}

static void enter_tally(bench_trial *trial, bench_array *const *inputs, int order) {
  static const tally_param params[] = {{"low"}, {"scale"}};
  static const tally_value values[] = {{GATHER_LOW}, {GATHER_CELLS_PER_UNIT}};
  tally_param fields[GATHER_COMPONENTS];
  for (int c = 0; c < GATHER_COMPONENTS; c++)
    // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): that is an array's type
    fields[c] = (tally_param){components[c], TALLY_F64 | TALLY_ARRAY_3D};
  tally_schema schema = bench_schema(trial, BENCH_LIST(inputs[0], inputs[1], inputs[2], inputs[3]));
  schema.params = params, schema.nparams = BENCH_COUNT(params);
  schema.block_params = fields, schema.nblock_params = GATHER_COMPONENTS;
  tally_blocks *blocks = bench_blocks_for(trial, &schema);
  for (int64_t tile = 0; tile < gather_boxes(inputs[0]->count) * GATHER_TILES; tile++)
    add_tile(trial, blocks, inputs, tile);
  const tally_plan *plan = bench_plan_for(trial, &schema, text_of(trial, order), NULL);
  bench_enter_reduction(
      trial, (bench_reduction){"tally", .plan = plan, .blocks = blocks, .params = values});
}

/* ---- The case ---- */

static void scatter(bench_array *const *inputs) {
  const int64_t count = inputs[0]->count, across = GATHER_BOX / GATHER_TILE;
  for (int64_t tile = 0; tile < gather_boxes(count) * GATHER_TILES; tile++) {
    const int64_t corner[] = {tile / GATHER_TILES * GATHER_BOX, tile % across * GATHER_TILE,
                              tile / across % across * GATHER_TILE};
    for (int d = 0; d < 3; d++)
      for (int64_t p = gather_first(count, tile); p < gather_first(count, tile + 1); p++) {
        const double cell = (double)corner[d] + bench_random(d, p, 0, d ? GATHER_TILE : GATHER_BOX);
        bench_set(inputs[d], p, GATHER_LOW + cell / GATHER_CELLS_PER_UNIT);
      }
  }
}

static void setup(bench_trial *trial, const bench_case *spec) {
  const int order = (int)spec->option;
  bench_array *inputs[GATHER_FIELDS + 1];
  for (int c = 0; c < GATHER_FIELDS; c++)
    inputs[c] = bench_uniform(trial, spec, (const char *[]){"x", "y", "z", "w"}[c], 0, 1);
  inputs[GATHER_FIELDS] = bench_input(trial, "fields", TALLY_F64,
                                      BENCH_SHAPE(gather_field(gather_boxes(spec->shape[0]), 0)));
  bench_scalar(trial, "electric");
  bench_scalar(trial, "magnetic");
  bench_fill(trial, inputs[GATHER_FIELDS], -1, 1);
  scatter(inputs);
  /* The mesh does not shrink with a small case, so its bytes count by the particle. */
  bench_count(trial, spec->shape[0],
              spec->shape[0] * (int64_t)sizeof(double) * GATHER_FIELDS +
                  spec->shape[0] * gather_field(1, 0) * (int64_t)sizeof(double) / GATHER_PER_BOX);
  enter_tally(trial, inputs, order);
  bench_enter_fused(trial, order == 1 ? plain_linear : plain_cubic);
  bench_enter_loop(trial, "fused-rows", order == 1 ? linear : cubic);
}

BENCH_REGISTER {
  for (int order = 1; order <= 3; order += 2)
    bench_add((bench_case){.setup = setup,
                           .shape = {8 * GATHER_PER_BOX},
                           .option = order,
                           .peers = order == 1 ? "gather" : NULL,
                           .placement = BENCH_ANYWHERE,
                           .threads = 1,
                           .goals = {{"fused", BENCH_SPEED_AT_LEAST, 0.8},
                                     {"fused-rows", BENCH_SPEED_AT_LEAST, 0.8},
                                     {order == 1 ? "amrex" : NULL, BENCH_SPEED_AT_LEAST, 1}}},
              "gather/order%d/2M", order);
}
