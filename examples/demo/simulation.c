#include "simulation.h"

#include "ring.h"

#include <stdio.h>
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

typedef struct monitor {
  tally_context *context;
  const tally_plan *plan;
  beam particles;
  /* The tracker runs on the host, so a device gets a copy of the beam after each turn. A code that
   * tracks on the device would pass its own arrays. */
  void *copies[COLUMNS];
  tally_blocks *blocks;
  tally_result *result;
} monitor;

static const void *host_column(const beam *particles, int column) {
  return column == IDCPU ? (const void *)particles->idcpu : particles->real[column];
}

static tally_status attach(monitor *self, tally_memory memory, tally_error *error) {
  const int64_t count = self->particles.count;
  tally_view views[COLUMNS];
  for (int c = 0; c < COLUMNS; c++) {
    if (memory != TALLY_HOST)
      TRY(tally_allocate(self->context, count * ELEMENT_BYTES, &self->copies[c], error));
    views[c] = (tally_view){self->copies[c] ? self->copies[c] : host_column(&self->particles, c)};
  }
  TRY(tally_blocks_create(&demo_schema, memory, &self->blocks, error));
  TRY(tally_blocks_add(self->blocks, &(tally_block){.extent = {count}, .views = views}, 1, error));
  return tally_result_create(self->plan, &self->result, error);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static tally_status diagnose(monitor *self, int64_t turn, double *seconds, tally_error *error) {
  const int64_t bytes = self->particles.count * ELEMENT_BYTES;
  for (int c = 0; c < COLUMNS && self->copies[c]; c++)
    TRY(tally_copy_in(self->context, self->copies[c], host_column(&self->particles, c), bytes,
                      error));

  const tally_value values[] = {{.real = RING_CHARGE}, {.real = RING_APERTURE}, {.integer = turn}};
  const double start = now();
  tally_result_reset(self->result);
  TRY(tally_reduce(self->context, self->blocks, values, self->result, error));
  if (turn > 0) *seconds += now() - start; /* the first call also sets up the target */
  return TALLY_OK;
}

static tally_status read_output(const monitor *self, int32_t number, reading *value,
                                tally_error *error) {
  tally_output output;
  TRY(tally_plan_output(self->plan, number, &output, error));
  if (output.kind == TALLY_REAL)
    return tally_result_real(self->result, output.name, &value->real, error);
  if (output.kind == TALLY_INTEGER)
    return tally_result_integer(self->result, output.name, &value->integer, error);
  tally_position position;
  TRY(tally_result_position(self->result, output.name, &position, error));
  value->integer = position.found ? position.index[0] : -1;
  return TALLY_OK;
}

static tally_status run(monitor *self, int64_t turns, simulation *record, tally_error *error) {
  tally_context_info info;
  TRY(tally_context_describe(self->context, &info, error));
  snprintf(record->target, sizeof record->target, "%s", info.target);
  TRY(attach(self, info.memory, error));

  const int64_t turns_per_snapshot = (turns - 1) / (MAX_SNAPSHOTS - 1) + 1;
  double seconds = 0;
  for (int64_t turn = 0; turn <= turns; turn++) {
    if (turn > 0) ring_turn(&self->particles);
    TRY(diagnose(self, turn, &seconds, error));
    if (turn % turns_per_snapshot != 0 && turn != turns) continue;
    for (int32_t i = 0; i < tally_plan_output_count(self->plan); i++)
      TRY(read_output(self, i, &record->readings[record->nsnapshots][i], error));
    record->turns[record->nsnapshots++] = turn;
  }
  record->particles_per_second = (double)self->particles.count * (double)turns / seconds;
  return TALLY_OK;
}

tally_status simulate(tally_context *context, const tally_plan *plan, int64_t particles,
                      int64_t turns, simulation *record, tally_error *error) {
  monitor self = {.context = context, .plan = plan};
  tally_status status = TALLY_ERROR_MEMORY;
  if (beam_create(&self.particles, particles))
    status = run(&self, turns, record, error);
  else
    *error = (tally_error){.status = status, .message = "out of memory for the particles"};

  tally_result_destroy(self.result);
  tally_blocks_destroy(self.blocks);
  for (int c = 0; c < COLUMNS; c++) tally_free(context, self.copies[c]);
  beam_destroy(&self.particles);
  return status;
}
