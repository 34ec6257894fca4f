/* The electric field's energy on each level of a staggered mesh, in Cartesian and in RZ geometry.
 * One call takes all components, boxes and levels, on whichever target TALLY_TARGET names.
 * The program fails unless the energies are the analytic ones. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tally.h>

enum { SIDE = 8, PITCH = SIDE + 1, LEVELS = 2, COMPONENTS = 3 };
enum { COARSE_CELLS = 2 * SIDE, BOXES = 4 }; /* each level has two by two boxes */

/* Yee's staggering: whether a component lies on the nodes, along x (or r) and along z. */
static const int64_t nodal[COMPONENTS][2] = {{0, 1}, {1, 1}, {1, 0}};
static const double amplitude[COMPONENTS] = {1, 2, 3};

static const tally_column columns[] = {{"e"}};
static const tally_param block_params[] = {
    {"level", TALLY_I64}, {"h"}, {"nodal_x", TALLY_I64}, {"nodal_z", TALLY_I64}};
static const tally_schema schema = {.columns = columns,
                                    .ncolumns = 1,
                                    .ndims = 2,
                                    .block_params = block_params,
                                    .nblock_params = 4};

/* A node on a box's face has half of its cell in the box. In RZ that half is a ring, whose middle
 * lies a quarter of a cell inside the face; so a node on the axis has a volume too. */
static const char text[] =
    "by level into 2\n"
    "low_x  = nodal_x and index(0) == lo(0); high_x = nodal_x and index(0) == hi(0)\n"
    "face_z = nodal_z and (index(1) == lo(1) or index(1) == hi(1))\n"
    "area   = h^2 * if(low_x or high_x, 0.5, 1) * if(face_z, 0.5, 1)\n"
    "r      = h * (index(0) + if(nodal_x, (low_x - high_x) / 4, 0.5))\n"
    "cartesian = sum(e^2 * area) / 2\n"
    "rz        = sum(e^2 * area * r) * pi\n";

/* One component in one box. A cell-centred direction leaves its last row unused. */
typedef double patch[PITCH][PITCH];
static patch field[LEVELS][BOXES][COMPONENTS];

static double mode(int64_t index, int64_t on_nodes, double h) {
  return cos(4 * acos(-1) * h * ((double)index + (on_nodes ? 0 : 0.5)));
}

/* Level 0 covers the unit square, and level 1 its middle half in each direction. */
static tally_status add_patch(tally_blocks *blocks, int level, int box, int c, tally_error *error) {
  static const int64_t strides[] = {sizeof(double), sizeof(double[PITCH])};
  const double h = 1.0 / (COARSE_CELLS << level);
  const tally_value params[] = {
      {.integer = level}, {.real = h}, {.integer = nodal[c][0]}, {.integer = nodal[c][1]}};
  const tally_block block = {
      .extent = {SIDE + nodal[c][0], SIDE + nodal[c][1]},
      .origin = {(int64_t)(level + box % 2) * SIDE, (int64_t)(level + box / 2) * SIDE},
      .views = &(tally_view){field[level][box][c], strides},
      .params = params};
  for (int k = 0; k < block.extent[1]; k++)
    for (int i = 0; i < block.extent[0]; i++)
      field[level][box][c][k][i] = amplitude[c] * mode(block.origin[0] + i, nodal[c][0], h) *
                                   mode(block.origin[1] + k, nodal[c][1], h);
  return tally_blocks_add(blocks, &block, 1, error);
}

static int add_patches(tally_blocks *blocks, tally_error *error) {
  for (int level = 0; level < LEVELS; level++)
    for (int box = 0; box < BOXES; box++)
      for (int c = 0; c < COMPONENTS; c++)
        if (add_patch(blocks, level, box, c, error)) return 1;
  return 0;
}

/* Both levels hold whole periods of the mode, whose square has the mean 1/4, and both lie evenly
 * about r = 1/2. The mesh integrates that without error. */
static int check(const double *cartesian, const double *rz) {
  double density = 0;
  for (int c = 0; c < COMPONENTS; c++) density += amplitude[c] * amplitude[c] / 4 / 2;
  int wrong = 0;
  for (int level = 0; level < LEVELS; level++) {
    const double planar = density / (1 << 2 * level), revolved = planar * acos(-1);
    printf("level %d: Cartesian %.6f (analytic %.6f), RZ %.6f (analytic %.6f)\n", level,
           cartesian[level], planar, rz[level], revolved);
    wrong += !(fabs(cartesian[level] - planar) < 1e-12 && fabs(rz[level] - revolved) < 1e-12);
  }
  if (wrong) fprintf(stderr, "the energies are not the analytic ones\n");
  return wrong;
}

int main(void) {
  double cartesian[LEVELS], rz[LEVELS];
  const tally_array energies[] = {{cartesian}, {rz}};
  tally_plan *plan = NULL;
  tally_blocks *blocks = NULL;
  tally_context *context = NULL;
  tally_error error;
  const int failed = tally_plan_create(&schema, text, NULL, &plan, &error) ||
                     tally_context_create("auto", NULL, &context, &error) ||
                     tally_blocks_create(&schema, TALLY_HOST, &blocks, &error) ||
                     add_patches(blocks, &error) ||
                     tally_reduce_into(context, plan, blocks, NULL, NULL, energies, &error);
  if (failed) fprintf(stderr, "%s\n", error.message);

  tally_context_destroy(context);
  tally_blocks_destroy(blocks);
  tally_plan_destroy(plan);
  return failed || check(cartesian, rz) ? EXIT_FAILURE : EXIT_SUCCESS;
}
