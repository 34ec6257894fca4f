#include "offload/schedule.h"

#include "error.h"
#include "offload/sinks.h"
#include "ops/columns.h"
#include "program.h"

#include <string.h>

/* A schedule whose arrays are still growing, in an arena. */
typedef struct draft {
  const tally_plan *plan;
  tally_arena arena;
  tally_schedule made;
  int32_t index_slots[TALLY_MAX_DIMS]; /* in the pass at hand, or TALLY_NONE */
} draft;

static void add_load(draft *d, tally_load load) {
  d->made.loads = tally_arena_grow(&d->arena, d->made.loads, d->made.nloads, sizeof load);
  if (d->made.loads)
    d->made.loads[d->made.nloads++] = load;
  else
    d->made.nloads = 0;
}

static void add_step(draft *d, tally_device_step step) {
  d->made.steps = tally_arena_grow(&d->arena, d->made.steps, d->made.nsteps, sizeof step);
  if (d->made.steps)
    d->made.steps[d->made.nsteps++] = step;
  else
    d->made.nsteps = 0;
}

/* A global index is written together with the loads, so it needs a slot that they do not use. */
static int32_t index_slot(draft *d, tally_pass *pass, int32_t dimension) {
  if (d->index_slots[dimension] == TALLY_NONE) d->index_slots[dimension] = pass->nslots++;
  return d->index_slots[dimension];
}

static void add_indices(draft *d) {
  for (int32_t dimension = 0; dimension < d->plan->ndims; dimension++) {
    if (d->index_slots[dimension] == TALLY_NONE) continue;
    add_load(d, (tally_load){d->index_slots[dimension], d->plan->ninputs + dimension, 0});
    d->made.indexed = true;
  }
}

static void add_column(draft *d, const tally_step *step) {
  const tally_type type = d->plan->inputs[step->source].declared.type;
  const int32_t slot = step->out;
  add_load(d, (tally_load){slot, step->source, tally_type_size(type)});
  if (tally_type_size(type) < (int)sizeof(tally_word))
    add_step(d, (tally_device_step){TALLY_OP_LOAD, slot, {type}});
  if (step->op == TALLY_OP_LOAD_REAL)
    add_step(d, (tally_device_step){TALLY_OP_TO_REAL, slot, {slot, slot, slot}});
}

static int32_t translate_operand(const tally_plan *plan, const tally_program *program,
                                 int32_t operand) {
  if (operand < program->nslots) return operand;
  const int32_t node = program->uniforms[operand - program->nslots];
  const int32_t first = plan->first[TALLY_PER_BLOCK];
  return node < first ? tally_uniform_operand(node, false)
                      : tally_uniform_operand(node - first, true);
}

static bool is_library(tally_op op) {
#define IS_OP(name, ...) op == TALLY_OP_##name ||
  return TALLY_LIBRARY_OPS(IS_OP) false;
#undef IS_OP
}

static void add_program(draft *d, const tally_program *program, tally_pass *pass) {
  for (const tally_step *step = program->steps; step->op != TALLY_OP_SINK; step++) {
    if (step->op == TALLY_OP_LOAD || step->op == TALLY_OP_LOAD_REAL) {
      add_column(d, step);
    } else if (step->op == TALLY_OP_INDEX) {
      const int32_t from = index_slot(d, pass, step->source);
      add_step(d, (tally_device_step){TALLY_OP_COPY, step->out, {from, from, from}});
    } else {
      tally_device_step translated = {step->op, step->out};
      for (int i = 0; i < 3; i++)
        translated.arg[i] = translate_operand(d->plan, program, step->arg[i]);
      add_step(d, translated);
      pass->library |= is_library(step->op);
    }
  }
}

enum { PASS_OPERANDS = TALLY_TEAM_WARPS * (2 * TALLY_SCALARS + TALLY_PAYLOADS) };

static int32_t list_operands(tally_sink *sinks, int32_t nsinks, int32_t **operands) {
  int32_t count = 0;
  for (tally_sink *sink = sinks; sink < sinks + nsinks; sink++) {
    for (int s = 0; s < TALLY_SCALARS; s++) {
      operands[count++] = &sink->feed[s].mask;
      operands[count++] = &sink->feed[s].value;
    }
    for (int e = 0; e < TALLY_PAYLOADS; e++) operands[count++] = &sink->extra[e];
  }
  return count;
}

/* A position needs every global index, in consecutive slots. */
static void place_position_indices(draft *d, tally_sink *sinks, tally_pass *pass) {
  bool wanted = false;
  for (int32_t s = 0; s < pass->nsinks; s++) {
    wanted |= sinks[s].kind == TALLY_SINK_POSITION;
    sinks[s].index = pass->nslots;
  }
  for (int32_t dimension = 0; wanted && dimension < d->plan->ndims; dimension++)
    index_slot(d, pass, dimension);
}

/* All sinks are fed after one barrier, so together they make a single demand. */
static bool add_pass(draft *d, tally_pass *pass) {
  tally_sink *sinks = d->made.sinks + pass->first_sink;
  int32_t *operands[PASS_OPERANDS];
  int32_t nodes[PASS_OPERANDS];
  const int32_t count = list_operands(sinks, pass->nsinks, operands);
  for (int32_t i = 0; i < count; i++) nodes[i] = *operands[i];
  const tally_program *program =
      tally_program_build(d->plan, &(tally_demand){nodes, count}, 1, true, &d->arena);
  if (!program) return false;
  for (int32_t i = 0; i < count; i++) *operands[i] = program->sink_slots[i];

  pass->first_load = d->made.nloads;
  pass->first_step = d->made.nsteps;
  pass->nslots = program->nslots;
  for (int i = 0; i < TALLY_MAX_DIMS; i++) d->index_slots[i] = TALLY_NONE;
  place_position_indices(d, sinks, pass);
  add_program(d, program, pass);
  pass->ncolumns = d->made.nloads - pass->first_load;
  add_indices(d);
  pass->nloads = d->made.nloads - pass->first_load;
  pass->nsteps = d->made.nsteps - pass->first_step;
  if (pass->nslots > d->made.most_slots) d->made.most_slots = pass->nslots;
  return !d->arena.failed;
}

static bool add_passes(draft *d) {
  tally_schedule *made = &d->made;
  made->sinks = tally_deal_sinks(d->plan, &made->nsinks, &d->arena);
  made->npasses = (int32_t)tally_parts(made->nsinks, TALLY_TEAM_WARPS);
  made->passes = TALLY_NEW(&d->arena, tally_pass, made->npasses);
  made->values = TALLY_NEW(&d->arena, tally_word, d->plan->first[TALLY_PER_BLOCK]);
  if (d->arena.failed) return false;
  for (int32_t p = 0; p < made->npasses; p++) {
    tally_pass *pass = &made->passes[p];
    pass->first_sink = p * TALLY_TEAM_WARPS;
    pass->nsinks = (int32_t)tally_least(made->nsinks - pass->first_sink, TALLY_TEAM_WARPS);
    if (!add_pass(d, pass)) return false;
  }
  return true;
}

static void *append(char **end, const void *items, int64_t bytes) {
  char *start = *end;
  if (bytes) memcpy(start, items, bytes);
  *end += bytes;
  return start;
}

static tally_status store(const tally_device *device, const draft *d, tally_schedule *schedule,
                          tally_error *error) {
  tally_schedule made = d->made;
  const int64_t sinks = made.nsinks * (int64_t)sizeof *made.sinks;
  const int64_t loads = made.nloads * (int64_t)sizeof *made.loads;
  const int64_t steps = made.nsteps * (int64_t)sizeof *made.steps;
  const int64_t values = d->plan->first[TALLY_PER_BLOCK] * (int64_t)sizeof *made.values;
  const int64_t passes = made.npasses * (int64_t)sizeof *made.passes;
  const int64_t shared = sinks + loads + steps + values;
  TALLY_TRY(
      tally_buffer_reserve(device, &schedule->host, TALLY_SPACE_HOST, shared + passes, error));
  TALLY_TRY(tally_buffer_reserve(device, &schedule->device, TALLY_SPACE_DEVICE, shared, error));
  made.host = schedule->host;
  made.device = schedule->device;
  char *end = made.host.data;
  made.sinks = append(&end, made.sinks, sinks);
  made.loads = append(&end, made.loads, loads);
  made.steps = append(&end, made.steps, steps);
  made.values = append(&end, made.values, values);
  made.passes = append(&end, made.passes, passes);
  *schedule = made;
  return TALLY_OK;
}

tally_status tally_schedule_build(const tally_device *device, const tally_plan *plan,
                                  tally_schedule *schedule, tally_error *error) {
  draft d = {plan};
  const tally_status status = add_passes(&d) ? store(device, &d, schedule, error)
                                             : TALLY_OUT_OF_MEMORY(error, "the plan's passes");
  tally_arena_free(&d.arena);
  return status;
}

void tally_schedule_free(const tally_device *device, tally_schedule *schedule) {
  tally_buffer_free(device, &schedule->host);
  tally_buffer_free(device, &schedule->device);
}

static void *on_device(const tally_schedule *schedule, const void *host) {
  return (char *)schedule->device.data + ((const char *)host - (char *)schedule->host.data);
}

/* Returns whether any has changed. Parameters that only outputs use cause no upload. */
static bool take_values(tally_schedule *schedule, const tally_word *values) {
  bool changed = false;
  for (int32_t s = 0; s < schedule->nsteps; s++)
    for (int i = 0; i < 3; i++) {
      const int32_t operand = schedule->steps[s].arg[i];
      if (operand >= 0 || tally_uniform_is_per_block(operand)) continue;
      const int32_t node = tally_uniform_number(operand);
      changed |= schedule->values[node].integer != values[node].integer;
      schedule->values[node] = values[node];
    }
  return changed;
}

tally_status tally_schedule_upload(const tally_device *device, tally_schedule *schedule,
                                   const tally_word *values, tally_error *error) {
  if (!take_values(schedule, values) && schedule->uploaded) return TALLY_OK;
  const char *first = schedule->uploaded ? (char *)schedule->values : schedule->host.data;
  const tally_status status = tally_device_copy_in(device, on_device(schedule, first), first,
                                                   (char *)schedule->passes - first, error);
  schedule->uploaded = status == TALLY_OK;
  return status;
}

void tally_schedule_launch(const tally_schedule *schedule, const tally_pass *pass,
                           tally_launch *launch) {
  launch->loads = on_device(schedule, schedule->loads + pass->first_load);
  launch->steps = on_device(schedule, schedule->steps + pass->first_step);
  launch->sinks = on_device(schedule, schedule->sinks + pass->first_sink);
  launch->values = on_device(schedule, schedule->values);
  launch->ncolumns = pass->ncolumns;
  launch->nloads = pass->nloads;
  launch->nsteps = pass->nsteps;
  launch->nsinks = pass->nsinks;
  launch->nslots = pass->nslots;
}
