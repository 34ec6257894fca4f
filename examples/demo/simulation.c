#include "simulation.h"

#include "ring.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define TRY(call)                                                                                  \
  do {                                                                                             \
    const tally_status tried = (call);                                                             \
    if (tried != TALLY_OK) return tried;                                                           \
  } while (0)

enum { IDCPU = REAL_COLUMNS, COLUMNS };
enum { ELEMENT_BYTES = 8 };

static const tally_column columns[COLUMNS] = {{"x"},
                                              {"y"},
                                              {"t"},
                                              {"px"},
                                              {"py"},
                                              {"pt"},
                                              {"sx"},
                                              {"sy"},
                                              {"sz"},
                                              {"w"},
                                              {"idcpu", TALLY_U64}};
static const tally_param params[] = {{"q"}, {"aperture"}, {"turn", TALLY_I64}};
const tally_schema demo_schema = {
    .columns = columns, .ncolumns = COLUMNS, .params = params, .nparams = 3};

/* The columns that a turn changes. */
static const tally_schema moving_schema = {.columns = columns, .ncolumns = W};

/* After injection the beam stays on the context's target. Only counts and results come back. */
typedef struct tracker {
  tally_context *context;
  const tally_plan *plan;
  tally_plan *turn, *aperture;
  void *arrays[COLUMNS];
  int64_t count;
  tally_blocks *blocks, *moving; /* the same particles, under either schema */
  tally_result *result;
} tracker;

static tally_status out_of_memory(tally_error *error) {
  *error = (tally_error){.status = TALLY_ERROR_MEMORY, .message = "out of memory for the beam"};
  return error->status;
}

static tally_status upload(tracker *self, const beam *particles, tally_error *error) {
  const int64_t bytes = particles->count * ELEMENT_BYTES;
  for (int c = 0; c < COLUMNS; c++) {
    const void *host = c == IDCPU ? (const void *)particles->idcpu : particles->real[c];
    TRY(tally_allocate(self->context, bytes, &self->arrays[c], error));
    TRY(tally_copy_in(self->context, self->arrays[c], host, bytes, error));
  }
  return TALLY_OK;
}

static tally_status inject(tracker *self, tally_error *error) {
  beam particles;
  const tally_status status =
      beam_create(&particles, self->count) ? upload(self, &particles, error) : out_of_memory(error);
  beam_destroy(&particles);
  return status;
}

/* Tells Tally how many particles there are now. */
static tally_status describe(const tracker *self, tally_error *error) {
  tally_view views[COLUMNS];
  for (int c = 0; c < COLUMNS; c++) views[c] = (tally_view){self->arrays[c]};
  const tally_block block = {.extent = {self->count}, .views = views};
  tally_blocks_clear(self->blocks);
  tally_blocks_clear(self->moving);
  TRY(tally_blocks_add(self->blocks, &block, 1, error));
  return tally_blocks_add(self->moving, &block, 1, error);
}

static tally_status set_up(tracker *self, tally_memory memory, tally_error *error) {
  const tally_plan_options options = {.elementwise = 1};
  char *text = ring_turn_text();
  const tally_status status =
      text ? tally_plan_create(&demo_schema, text, &options, &self->turn, error)
           : out_of_memory(error);
  free(text);
  TRY(status);
  TRY(tally_plan_create(&demo_schema, "where x^2 + y^2 <= aperture^2", &options, &self->aperture,
                        error));
  TRY(tally_result_create(self->plan, &self->result, error));
  TRY(tally_blocks_create(&demo_schema, memory, &self->blocks, error));
  TRY(tally_blocks_create(&moving_schema, memory, &self->moving, error));
  TRY(inject(self, error));
  return describe(self, error);
}

/* Takes the beam once around the ring, and drops the particles that meet the collimator. */
static tally_status take_turn(tracker *self, const tally_value *values, tally_error *error) {
  TRY(tally_map(self->context, self->turn, self->blocks, values, self->moving, error));
  TRY(tally_compact(self->context, self->aperture, self->blocks, values, self->blocks, &self->count,
                    error));
  return describe(self, error);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static tally_status diagnose(const tracker *self, const tally_value *values, double *seconds,
                             tally_error *error) {
  const double start = now();
  tally_result_reset(self->result);
  TRY(tally_reduce(self->context, self->blocks, values, self->result, error));
  *seconds = now() - start;
  return TALLY_OK;
}

static tally_status read_positions(tally_result *result, const char *name, reading *cells,
                                   int count, tally_error *error) {
  tally_position *positions = calloc(count, sizeof *positions);
  const tally_status status = positions
                                  ? tally_result_positions(result, name, positions, count, error)
                                  : out_of_memory(error);
  for (int c = 0; !status && c < count; c++)
    cells[c].integer = positions[c].found ? positions[c].index[0] : -1;
  free(positions);
  return status;
}

/* Reads each cell of an output into the field of its kind. */
static tally_status read_output(const tracker *self, int32_t number, reading *cells,
                                tally_error *error) {
  tally_output output;
  tally_table_info table;
  TRY(tally_plan_output(self->plan, number, &output, error));
  TRY(tally_result_table(self->result, output.name, &table, error));
  if (output.kind == TALLY_POSITION)
    return read_positions(self->result, output.name, cells, (int)table.shape.cells, error);
  int64_t strides[TALLY_MAX_DIMS];
  for (int64_t t = table.shape.ndims - 1, step = sizeof *cells; t >= 0;
       step *= table.shape.extent[t--])
    strides[t] = step;
  tally_array array = {&cells->integer, strides, TALLY_I64};
  if (output.kind == TALLY_REAL) array = (tally_array){&cells->real, strides, TALLY_F64};
  if (output.is_unsigned) array = (tally_array){&cells->natural, strides, TALLY_U64};
  return tally_result_read(self->result, output.name, &array, error);
}

static tally_status place_cells(const tally_plan *plan, int32_t *first_cell, tally_error *error) {
  for (int32_t i = 0; i < tally_plan_output_count(plan); i++) {
    tally_output output;
    tally_table_info table;
    TRY(tally_plan_output(plan, i, &output, error));
    TRY(tally_plan_table(plan, NULL, output.name, &table, error));
    if (table.shape.cells > MAX_CELLS - first_cell[i]) {
      *error = (tally_error){TALLY_ERROR_LIMIT};
      snprintf(error->message, sizeof error->message, "the demo follows at most %d cells in all",
               MAX_CELLS);
      return error->status;
    }
    first_cell[i + 1] = first_cell[i] + (int32_t)table.shape.cells;
  }
  return TALLY_OK;
}

static tally_status run(tracker *self, int64_t turns, simulation *record, tally_error *error) {
  TRY(place_cells(self->plan, record->first_cell, error));
  tally_context_info info;
  TRY(tally_context_describe(self->context, &info, error));
  snprintf(record->target, sizeof record->target, "%s", info.target);
  record->simulated = strstr(info.device, "Simulated GPU") != NULL;
  TRY(set_up(self, info.memory, error));

  const int64_t turns_per_snapshot = (turns - 1) / (MAX_SNAPSHOTS - 1) + 1;
  double seconds = 0, diagnosed = 0;
  for (int64_t turn = 0; turn <= turns; turn++) {
    const tally_value values[] = {
        {.real = RING_CHARGE}, {.real = RING_APERTURE}, {.integer = turn}};
    double taken;
    if (turn > 0) TRY(take_turn(self, values, error));
    TRY(diagnose(self, values, &taken, error));
    if (turn > 0) { /* the first call also sets up the target */
      seconds += taken;
      diagnosed += (double)self->count;
    }
    if (turn % turns_per_snapshot != 0 && turn != turns) continue;
    for (int32_t i = 0; i < tally_plan_output_count(self->plan); i++)
      TRY(read_output(self, i, &record->readings[record->nsnapshots][record->first_cell[i]],
                      error));
    record->turns[record->nsnapshots++] = turn;
  }
  record->particles_per_second = diagnosed / seconds;
  return TALLY_OK;
}

tally_status simulate(tally_context *context, const tally_plan *plan, int64_t particles,
                      int64_t turns, simulation *record, tally_error *error) {
  tracker self = {.context = context, .plan = plan, .count = particles};
  const tally_status status = run(&self, turns, record, error);
  tally_result_destroy(self.result);
  tally_blocks_destroy(self.blocks);
  tally_blocks_destroy(self.moving);
  tally_plan_destroy(self.turn);
  tally_plan_destroy(self.aperture);
  for (int c = 0; c < COLUMNS; c++) tally_free(context, self.arrays[c]);
  return status;
}
