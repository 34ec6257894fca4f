/* Gathers the passes of a schedule, and keeps the device's copy current. */
#include "offload/schedule.h"

#include "base/error.h"

#include <string.h>

/* A schedule whose arrays are still growing, in an arena. */
struct tally_schedule_builder {
  const tally_plan *plan;
  int32_t nviews;
  tally_arena arena;
  tally_schedule made;
};

tally_arena *tally_builder_arena(tally_schedule_builder *builder) { return &builder->arena; }

int32_t tally_builder_views(const tally_schedule_builder *builder) { return builder->nviews; }

void tally_builder_sinks(tally_schedule_builder *builder, void *sinks, int64_t bytes) {
  builder->made.sinks = sinks;
  builder->made.sink_bytes = bytes;
}

static void add_load(tally_schedule_builder *d, tally_load load) {
  d->made.loads = tally_arena_grow(&d->arena, d->made.loads, d->made.nloads, sizeof load);
  if (d->made.loads)
    d->made.loads[d->made.nloads++] = load;
  else
    d->made.nloads = 0;
}

static void add_instruction(tally_schedule_builder *d, tally_device_instruction instruction) {
  d->made.instructions =
      tally_arena_grow(&d->arena, d->made.instructions, d->made.ninstructions, sizeof instruction);
  if (d->made.instructions)
    d->made.instructions[d->made.ninstructions++] = instruction;
  else
    d->made.ninstructions = 0;
}

bool tally_builder_add(tally_schedule_builder *builder, const tally_pass_request *request) {
  tally_schedule *made = &builder->made;
  made->passes = tally_arena_grow(&builder->arena, made->passes, made->npasses, sizeof(tally_pass));
  tally_arena scratch = {0};
  tally_translation own;
  const bool translated =
      made->passes && tally_translate(builder->plan, builder->nviews, request, &scratch, &own);
  if (translated) {
    own.pass.first_load = made->nloads;
    own.pass.first_instruction = made->ninstructions;
    made->passes[made->npasses++] = own.pass;
    for (int32_t l = 0; l < own.pass.nloads; l++) add_load(builder, own.loads[l]);
    for (int32_t s = 0; s < own.pass.ninstructions; s++)
      add_instruction(builder, own.instructions[s]);
    made->most_slots = (int32_t)tally_max(made->most_slots, own.pass.nslots);
    made->indexed |= own.indexed;
  }
  tally_arena_free(&scratch);
  return translated && !builder->arena.failed;
}

static void *append(char **end, const void *items, int64_t bytes) {
  char *start = *end;
  if (bytes) memcpy(start, items, bytes);
  *end += bytes;
  return start;
}

/* Moves the finished arrays from the arena into one buffer. */
static tally_status store(const tally_device *device, const tally_schedule_builder *d,
                          tally_schedule *schedule, tally_error *error) {
  tally_schedule made = d->made;
  enum { ALIGNMENT = _Alignof(tally_load) }; /* the buffers are never empty */
  const int64_t sinks = tally_ceil_div(tally_max(made.sink_bytes, 1), ALIGNMENT) * ALIGNMENT;
  const int64_t loads = made.nloads * (int64_t)sizeof *made.loads;
  const int64_t instructions = made.ninstructions * (int64_t)sizeof *made.instructions;
  const int64_t values = d->plan->first[TALLY_PER_BLOCK] * (int64_t)sizeof *made.values;
  const int64_t passes = made.npasses * (int64_t)sizeof *made.passes;
  const int64_t shared = sinks + loads + instructions + values;
  TALLY_TRY(
      tally_buffer_reserve(device, &schedule->host, TALLY_SPACE_HOST, shared + passes, error));
  TALLY_TRY(tally_buffer_reserve(device, &schedule->device, TALLY_SPACE_DEVICE, shared, error));
  made.host = schedule->host;
  made.device = schedule->device;
  char *end = made.host.data;
  made.sinks = append(&end, made.sinks, made.sink_bytes);
  memset(end, 0, sinks - made.sink_bytes);
  end += sinks - made.sink_bytes;
  made.loads = append(&end, made.loads, loads);
  made.instructions = append(&end, made.instructions, instructions);
  made.values = append(&end, made.values, values);
  made.passes = append(&end, made.passes, passes);
  *schedule = made;
  return TALLY_OK;
}

tally_status tally_schedule_build(const tally_device *device, const tally_plan *plan,
                                  const tally_schedule_spec *spec, tally_schedule *schedule,
                                  tally_error *error) {
  tally_schedule_builder d = {plan, spec->nviews};
  d.made.values = TALLY_NEW(&d.arena, tally_word, plan->first[TALLY_PER_BLOCK]);
  const bool written = !d.arena.failed && spec->write(&d, plan, spec->self) && !d.arena.failed;
  const tally_status status = written ? store(device, &d, schedule, error)
                                      : TALLY_OUT_OF_MEMORY(error, "the plan's passes");
  tally_arena_free(&d.arena);
  return status;
}

void tally_schedule_free(const tally_device *device, tally_schedule *schedule) {
  tally_buffer_free(device, &schedule->host);
  tally_buffer_free(device, &schedule->device);
}

/* Copies the per-call values that instructions read, and returns whether any has changed. */
static bool take_values(tally_schedule *schedule, const tally_word *values) {
  bool changed = false;
  for (int32_t s = 0; s < schedule->ninstructions; s++)
    for (int i = 0; i < 3; i++) {
      if (schedule->instructions[s].place[i] != TALLY_PLACE_CALL) continue;
      const int32_t node = schedule->instructions[s].arg[i];
      const bool array = schedule->instructions[s].op == TALLY_DEVICE_OP_ARRAY;
      const size_t bytes = (array ? TALLY_ARRAY_WORDS : 1) * sizeof *values;
      changed |= memcmp(schedule->values + node, values + node, bytes) != 0;
      memcpy(schedule->values + node, values + node, bytes);
    }
  return changed;
}

tally_status tally_schedule_upload(const tally_device *device, tally_schedule *schedule,
                                   const tally_word *values, tally_error *error) {
  if (!take_values(schedule, values) && schedule->uploaded) return TALLY_OK;
  const char *first = schedule->uploaded ? (char *)schedule->values : schedule->host.data;
  const tally_status status =
      tally_device_copy_in(device, tally_schedule_on_device(schedule, first), first,
                           (char *)schedule->passes - first, error);
  schedule->uploaded = status == TALLY_OK;
  return status;
}
