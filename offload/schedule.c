/* Builds a schedule from the programs of src/plan/program.h, and keeps the device's copy current.
 */
#include "offload/schedule.h"

#include "base/error.h"
#include "ops/columns.h"
#include "plan/program.h"

#include <string.h>

/* A schedule whose arrays are still growing, in an arena. */
struct tally_schedule_builder {
  const tally_plan *plan;
  int32_t nviews;
  tally_arena arena;
  tally_schedule made;
  int32_t *number_slots; /* of each index and view in the pass at hand, or TALLY_NONE */
};

tally_arena *tally_builder_arena(tally_schedule_builder *builder) { return &builder->arena; }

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

/* The slot of an index, or of a view that generates numbers. These are filled together with the
 * columns, so they cannot reuse any of the program's slots. */
static int32_t number_slot(tally_schedule_builder *d, tally_pass *pass, int32_t operand) {
  int32_t *slot = &d->number_slots[tally_index_operand(0) - operand];
  if (*slot == TALLY_NONE) *slot = pass->nslots++;
  return *slot;
}

static void add_numbers(tally_schedule_builder *d) {
  for (int32_t n = 0; n < TALLY_MAX_DIMS + d->nviews; n++) {
    if (d->number_slots[n] == TALLY_NONE) continue;
    const bool index = n < TALLY_MAX_DIMS;
    const int32_t view = d->plan->ninputs + (index ? d->nviews + n : n - TALLY_MAX_DIMS);
    add_load(d, (tally_load){d->number_slots[n], view, 0});
    d->made.indexed |= index;
  }
}

static void add_column(tally_schedule_builder *d, const tally_instruction *instruction) {
  const tally_type type = d->plan->inputs[instruction->source].declared.type;
  const int32_t slot = instruction->out;
  add_load(d, (tally_load){slot, instruction->source, tally_type_size(type)});
  if (tally_type_size(type) < (int)sizeof(tally_word))
    add_instruction(d, (tally_device_instruction){TALLY_OP_LOAD, slot, {type}});
  if (instruction->op == TALLY_OP_LOAD_REAL)
    add_instruction(d, (tally_device_instruction){TALLY_OP_TO_REAL, slot, {slot, slot, slot}});
}

static int32_t uniform_operand(const tally_plan *plan, int32_t node) {
  const int32_t first = plan->first[TALLY_PER_BLOCK];
  return node < first ? tally_uniform_operand(node, false)
                      : tally_uniform_operand(node - first, true);
}

static int32_t translate_operand(const tally_plan *plan, const tally_program *program,
                                 int32_t operand) {
  if (operand < program->nslots) return operand;
  return uniform_operand(plan, program->uniforms[operand - program->nslots]);
}

static void add_copy(tally_schedule_builder *d, int32_t slot, int32_t from) {
  add_instruction(d, (tally_device_instruction){TALLY_OP_COPY, slot, {from, from, from}});
}

static void add_program(tally_schedule_builder *d, const tally_program *program, tally_pass *pass) {
  for (const tally_instruction *instruction = program->instructions;
       instruction->op != TALLY_OP_SINK; instruction++) {
    if (instruction->op == TALLY_OP_LOAD || instruction->op == TALLY_OP_LOAD_REAL) {
      add_column(d, instruction);
    } else if (instruction->op == TALLY_OP_INDEX) {
      add_copy(d, instruction->out, number_slot(d, pass, tally_index_operand(instruction->source)));
    } else {
      tally_device_instruction translated = {instruction->op, instruction->out};
      for (int i = 0; i < 3; i++)
        translated.arg[i] = translate_operand(d->plan, program, instruction->arg[i]);
      add_instruction(d, translated);
      pass->library |= tally_op_is_library(instruction->op);
    }
  }
}

static const tally_program *build_program(tally_schedule_builder *d, int32_t *const *operands,
                                          int32_t count) {
  int32_t *nodes = TALLY_NEW(&d->arena, int32_t, count);
  if (!nodes) return NULL;
  for (int32_t i = 0; i < count; i++)
    nodes[i] = *operands[i] >= d->plan->first[TALLY_PER_ELEMENT] ? *operands[i] : TALLY_NONE;
  return tally_program_build(d->plan, &(tally_sink_operands){nodes, count}, 1, true, &d->arena);
}

/* Returns an operand's slot. The program has given a `slot` only to per-element nodes, so any other
 * node is copied into a new one. */
static int32_t place_operand(tally_schedule_builder *d, tally_pass *pass, int32_t operand,
                             int32_t slot) {
  if (operand < TALLY_NONE) return number_slot(d, pass, operand);
  if (operand == TALLY_NONE || slot != TALLY_NONE) return slot;
  add_copy(d, pass->nslots, uniform_operand(d->plan, operand));
  return pass->nslots++;
}

bool tally_builder_pass(tally_schedule_builder *builder, int32_t *const *operands, int32_t count) {
  tally_schedule *made = &builder->made;
  const tally_program *program = build_program(builder, operands, count);
  made->passes = tally_arena_grow(&builder->arena, made->passes, made->npasses, sizeof(tally_pass));
  if (!program || !made->passes) return false;
  tally_pass *pass = &made->passes[made->npasses++];
  *pass = (tally_pass){.first_load = made->nloads,
                       .first_instruction = made->ninstructions,
                       .nslots = program->nslots};

  for (int32_t n = 0; n < TALLY_MAX_DIMS + builder->nviews; n++)
    builder->number_slots[n] = TALLY_NONE;
  for (int32_t i = 0; i < count; i++)
    if (*operands[i] < TALLY_NONE) number_slot(builder, pass, *operands[i]);
  for (int32_t i = 0; i < count; i++)
    *operands[i] = place_operand(builder, pass, *operands[i], program->sink_slots[i]);
  add_program(builder, program, pass);
  pass->ncolumns = made->nloads - pass->first_load;
  add_numbers(builder);
  pass->nloads = made->nloads - pass->first_load;
  pass->ninstructions = made->ninstructions - pass->first_instruction;
  if (pass->nslots > made->most_slots) made->most_slots = pass->nslots;
  return !builder->arena.failed;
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
  d.number_slots = TALLY_NEW(&d.arena, int32_t, TALLY_MAX_DIMS + spec->nviews);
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
      const int32_t operand = schedule->instructions[s].arg[i];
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
  const tally_status status =
      tally_device_copy_in(device, tally_schedule_on_device(schedule, first), first,
                           (char *)schedule->passes - first, error);
  schedule->uploaded = status == TALLY_OK;
  return status;
}
