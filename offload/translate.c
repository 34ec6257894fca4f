/* Translates in three sweeps over a list of values. The first lists them in the order of a program
 * from plan/program.h, and fuses pairs of operations. The second finds the operands that are still
 * held in registers. The third gives slots to the others, and writes the instructions. */
#include "offload/translate.h"

#include "ops/columns.h"
#include "plan/program.h"

enum { FOREVER = INT32_MAX };

/* With more slots, a direct pass's strips would be shorter than a group for each of four lanes. */
enum { MOST_DIRECT_SLOTS = TALLY_TEAM_WORDS / (TALLY_TEAM_WARPS * 4 * TALLY_DIRECT_GROUP) };

/* What is loaded, uniform or computed. */
typedef struct value {
  int32_t op;        /* TALLY_NONE unless an instruction computes it */
  int32_t arg[3];    /* values; TALLY_NONE beyond the arity */
  tally_type type;   /* of the column that it loads or widens */
  tally_place place; /* where it is when it is not held */
  int32_t number;    /* in that place */
  int32_t last_use;  /* the last value that reads it from there, FOREVER, or 0 for none */
  int32_t widened;   /* a value that has it in a slot as a whole word, or 0 for none yet */
  uint8_t held;      /* a bit for each operand that is held */
  bool used_once;
  bool only_holds; /* it brings its operand into registers, and is needless if that is there */
  int32_t source;  /* of a lookup, as in a node */
  int32_t done;    /* the number of instructions up to and including it */
} value;

typedef struct translator {
  const tally_plan *plan;
  const tally_pass_request *request;
  const tally_program *program;
  tally_translation *made;
  int32_t nviews;
  bool unstaged, direct;
  value *values; /* from 1 on */
  int32_t nvalues;
  int32_t *of_slot;    /* the value in each of the program's slots, so far */
  int32_t *of_number;  /* the value of each index and view, or 0 */
  int32_t *of_operand; /* of the request */
  int32_t *free_slots;
} translator;

/* ---- Listing values -------------------------------------------------------------------------- */

static int32_t add_given(translator *t, tally_place place, int32_t number) {
  t->values[t->nvalues] =
      (value){TALLY_NONE, {TALLY_NONE, TALLY_NONE, TALLY_NONE}, .place = place, .number = number};
  return t->nvalues++;
}

static int32_t add_unary(translator *t, int32_t op, int32_t operand) {
  t->values[t->nvalues] = (value){op, {operand, TALLY_NONE, TALLY_NONE}, .place = TALLY_PLACE_SLOT};
  return t->nvalues++;
}

static int32_t add_uniform(translator *t, int32_t node) {
  const int32_t first = t->plan->first[TALLY_PER_BLOCK];
  return node < first ? add_given(t, TALLY_PLACE_CALL, node)
                      : add_given(t, TALLY_PLACE_BLOCK, node - first);
}

/* Loads fill the first slots, one each. */
static int32_t add_load(translator *t, int32_t view, int32_t size, tally_place place) {
  const int32_t slot = t->made->pass.nloads++;
  t->made->loads[slot] = (tally_load){slot, view, size, place == TALLY_PLACE_F32_SLOT};
  return add_given(t, place, slot);
}

static int32_t add_column(translator *t, const tally_instruction *load) {
  const tally_type type = t->plan->inputs[load->source].declared.type;
  if (t->direct && t->request->strides_of[load->source] != TALLY_NONE)
    return add_given(t, type == TALLY_F32 ? TALLY_PLACE_F32_VIEW : TALLY_PLACE_VIEW, load->source);
  int32_t column = add_load(t, load->source, tally_type_size(type),
                            type == TALLY_F32 ? TALLY_PLACE_F32_SLOT : TALLY_PLACE_SLOT);
  if (type != TALLY_F32 && tally_type_size(type) < (int)sizeof(tally_word)) {
    column = add_unary(t, TALLY_DEVICE_OP_WIDEN, column);
    t->values[column].type = type;
  }
  return load->op == TALLY_OP_LOAD_REAL ? add_unary(t, TALLY_OP_TO_REAL, column) : column;
}

/* An index, or a view that generates numbers. Kernels may use its slot as they like. */
static int32_t add_number(translator *t, int32_t operand) {
  const int32_t n = tally_index_operand(0) - operand;
  if (t->of_number[n]) return t->of_number[n];
  const bool index = n < TALLY_MAX_DIMS;
  t->made->indexed |= index;
  const int32_t view = t->plan->ninputs + (index ? t->nviews + n : n - TALLY_MAX_DIMS);
  return t->of_number[n] = add_load(t, view, 0, TALLY_PLACE_SLOT);
}

/* The input whose strides a value is read with, or TALLY_NONE if it is not read from a view. */
static int32_t strides_of(const translator *t, int32_t operand) {
  if (operand == TALLY_NONE || t->values[operand].place < TALLY_PLACE_VIEW) return TALLY_NONE;
  return t->request->strides_of[t->values[operand].number];
}

/* The same for the first operand of an operation that has any. */
static int32_t strides_read_by(const translator *t, const value *v) {
  for (int i = 0; i < 3; i++)
    if (strides_of(t, v->arg[i]) != TALLY_NONE) return strides_of(t, v->arg[i]);
  return TALLY_NONE;
}

/* One instruction can read only views that have the same strides. */
static bool are_compatible(int32_t a, int32_t b) {
  return a == b || a == TALLY_NONE || b == TALLY_NONE;
}

static bool commutes(int32_t op) {
  return op == TALLY_OP_ADD || op == TALLY_OP_MUL || op == TALLY_OP_MIN || op == TALLY_OP_MAX ||
         op == TALLY_OP_IADD || op == TALLY_OP_IMUL || op == TALLY_OP_AND || op == TALLY_OP_OR;
}

static void swap_operands(value *v) {
  const int32_t first = v->arg[0];
  v->arg[0] = v->arg[1];
  v->arg[1] = first;
}

static int32_t fused_op(int32_t outer_op, int32_t inner_op, int on_side) {
#define FUSED_ROW(outer, inner, side)                                                              \
  if (outer_op == TALLY_OP_##outer && inner_op == TALLY_OP_##inner && on_side == (side))           \
    return TALLY_DEVICE_OP_##outer##_##inner##_##side;
  TALLY_FUSED_OPS(FUSED_ROW)
#undef FUSED_ROW
  return TALLY_NONE;
}

/* Makes the operation take over that of `last`, if only it uses that and they have a fused form. */
static void fuse(translator *t, value *outer, int32_t last) {
  value *inner = &t->values[last];
  int side = outer->arg[1] == last;
  if (!inner->used_once || outer->arg[side] != last ||
      !are_compatible(strides_read_by(t, inner), strides_read_by(t, outer)))
    return;
  const int32_t other = outer->arg[!side];
  if (fused_op(outer->op, inner->op, side) == TALLY_NONE && commutes(outer->op)) side = !side;
  const int32_t op = fused_op(outer->op, inner->op, side);
  if (op == TALLY_NONE) return;
  const int count = tally_op_arity(inner->op);
  outer->op = op;
  outer->arg[side ? 0 : count] = other;
  for (int i = 0; i < count; i++) outer->arg[side + i] = inner->arg[i];
  *inner = (value){TALLY_NONE};
}

static int32_t add_operation(translator *t, const tally_instruction *instruction) {
  const tally_program *program = t->program;
  const int32_t last = t->nvalues - 1;
  value made = {instruction->op,
                {TALLY_NONE, TALLY_NONE, TALLY_NONE},
                .place = TALLY_PLACE_SLOT,
                .used_once = instruction->uses == 1};
  for (int i = 0; i < tally_op_arity(instruction->op); i++) {
    const int32_t operand = instruction->arg[i];
    made.arg[i] = operand < program->nslots
                      ? t->of_slot[operand]
                      : add_uniform(t, program->uniforms[operand - program->nslots]);
    if (!are_compatible(strides_read_by(t, &made), strides_of(t, made.arg[i])))
      made.arg[i] = add_unary(t, TALLY_OP_COPY, made.arg[i]);
  }
  if (!t->unstaged) fuse(t, &made, last);
  t->made->pass.library |= tally_op_is_library(instruction->op);
  t->values[t->nvalues] = made;
  return t->nvalues++;
}

/* All its coordinates are per element. */
static int32_t add_lookup(translator *t, const tally_instruction *instruction) {
  const tally_program *program = t->program;
  const int32_t array =
      program->uniforms[tally_lookup_array(instruction->source) - program->nslots];
  value made = {TALLY_DEVICE_OP_LOOKUP, .place = TALLY_PLACE_SLOT,
                .source = tally_lookup_source(array, tally_lookup_kind(instruction->source))};
  for (int i = 0; i < 3; i++) made.arg[i] = t->of_slot[instruction->arg[i]];
  t->made->pass.library = true;
  t->values[t->nvalues] = made;
  return t->nvalues++;
}

static bool is_load(const tally_instruction *instruction) {
  return instruction->op == TALLY_OP_LOAD || instruction->op == TALLY_OP_LOAD_REAL;
}

/* Lists the program's values from `next` on, up to the last that it puts in this slot. */
static const tally_instruction *list_up_to(translator *t, const tally_instruction *next,
                                           int32_t slot) {
  const tally_instruction *end = next;
  for (const tally_instruction *later = next; later->op != TALLY_OP_SINK; later++)
    if (later->out == slot) end = later + 1;
  for (; next < end; next++)
    t->of_slot[next->out] = next->op == TALLY_OP_INDEX
                                ? add_number(t, tally_index_operand(next->source))
                            : next->op == TALLY_OP_LOOKUP ? add_lookup(t, next)
                                                          : add_operation(t, next);
  return next;
}

/* The value that gives the request one of its operands, in registers or else in a slot. */
static int32_t deliver(translator *t, int32_t operand, bool in_registers) {
  value *source = &t->values[operand];
  if (in_registers) {
    const int32_t holder = add_unary(t, TALLY_OP_COPY, operand);
    t->values[holder].only_holds = true;
    return holder;
  }
  if (!source->widened)
    source->widened =
        source->place == TALLY_PLACE_SLOT ? operand : add_unary(t, TALLY_OP_COPY, operand);
  t->values[source->widened].last_use = FOREVER;
  return source->widened;
}

static bool is_wanted_held(const tally_pass_request *request, int32_t i) {
  return request->held && request->held[i];
}

static void list_values(translator *t) {
  const tally_pass_request *request = t->request;
  const tally_instruction *next = t->program->instructions;
  for (; is_load(next); next++) t->of_slot[next->out] = add_column(t, next);
  t->made->pass.ncolumns = t->made->pass.nloads;
  for (int32_t i = 0; i < request->count; i++)
    if (*request->operands[i] < TALLY_NONE) add_number(t, *request->operands[i]);
  for (int32_t i = 0; i < request->count; i++) {
    const int32_t operand = *request->operands[i];
    const int32_t slot = t->program->sink_slots[i];
    if (operand == TALLY_NONE) continue;
    if (slot != TALLY_NONE) next = list_up_to(t, next, slot);
    const int32_t source = slot != TALLY_NONE     ? t->of_slot[slot]
                           : operand < TALLY_NONE ? add_number(t, operand)
                                                  : add_uniform(t, operand);
    t->of_operand[i] = deliver(t, source, is_wanted_held(request, i));
  }
}

/* ---- Placing them ---------------------------------------------------------------------------- */

/* `held` is the value in registers at the start, or 0. */
static void find_held(translator *t, int32_t held) {
  for (int32_t n = 1; n < t->nvalues; n++) {
    value *v = &t->values[n];
    if (v->only_holds && v->arg[0] == held) v->op = TALLY_NONE;
    if (v->op == TALLY_NONE) continue;
    const bool library = tally_op_is_library(v->op) || v->op == TALLY_DEVICE_OP_LOOKUP;
    if (v->arg[1] == held && commutes(v->op)) swap_operands(v); /* the first needs no move */
    for (int i = 0; i < 3 && v->arg[i] != TALLY_NONE; i++) {
      value *operand = &t->values[v->arg[i]];
      if (v->arg[i] == held && !library)
        v->held |= 1U << i;
      else if (operand->last_use < n)
        operand->last_use = n;
    }
    held = library ? 0 : v->op == TALLY_OP_COPY && v->only_holds ? v->arg[0] : n;
  }
}

static bool is_in_slot(const value *v) {
  return v->last_use && (v->place == TALLY_PLACE_SLOT || v->place == TALLY_PLACE_F32_SLOT);
}

static bool runs_unstaged(const value *v) {
  if (v->op == TALLY_NONE || v->op == TALLY_OP_COPY) return true;
  const bool one_held = v->held == 1 || v->held == 2;
  return v->arg[2] == TALLY_NONE && tally_op_cost(v->op) <= TALLY_UNSTAGED_COST &&
         (one_held || (v->op == TALLY_OP_MUL && v->held));
}

static bool can_be_unstaged(const translator *t) {
  bool can = t->made->pass.ncolumns == 1 && t->made->pass.nloads == 1;
  for (const value *v = t->values + 1; v < t->values + t->nvalues; v++)
    can &= !is_in_slot(v) && runs_unstaged(v);
  return can;
}

/* The second instruction of a lookup. */
static tally_device_instruction array_instruction(const tally_plan *plan, int32_t source) {
  const int32_t array = tally_lookup_array(source);
  const int32_t in_block = array - plan->first[TALLY_PER_BLOCK];
  return (tally_device_instruction){TALLY_DEVICE_OP_ARRAY,
                                    {in_block < 0 ? TALLY_PLACE_CALL : TALLY_PLACE_BLOCK},
                                    {in_block < 0 ? array : in_block, tally_lookup_kind(source)},
                                    TALLY_NONE};
}

/* A slot is free again after its last use, and the instruction with that use may write it. */
static void write_instructions(translator *t) {
  tally_pass *pass = &t->made->pass;
  int32_t nfree = 0, located = TALLY_NONE;
  pass->nslots = pass->nloads;
  for (int32_t n = 1; n < t->nvalues; n++) {
    value *v = &t->values[n];
    v->done = pass->ninstructions;
    if (v->op == TALLY_NONE) continue;
    const int32_t strides = strides_read_by(t, v);
    if (strides != TALLY_NONE && strides != located)
      t->made->instructions[pass->ninstructions++] = (tally_device_instruction){
          TALLY_DEVICE_OP_LOCATE, .arg = {located = strides}, .out = TALLY_NONE};
    tally_device_instruction made = {v->op, .out = TALLY_NONE};
    for (int i = 0; i < 3 && v->arg[i] != TALLY_NONE; i++) {
      value *operand = &t->values[v->arg[i]];
      made.place[i] = (int32_t)(v->held >> i & 1 ? TALLY_PLACE_HELD : operand->place);
      made.arg[i] = operand->number;
      if (operand->last_use != n || !is_in_slot(operand)) continue;
      t->free_slots[nfree++] = operand->number;
      operand->last_use = 0;
    }
    if (v->op == TALLY_DEVICE_OP_WIDEN) {
      made.arg[1] = (int32_t)(uint32_t)(tally_type_highest(v->type) - tally_type_lowest(v->type));
      made.arg[2] = (int32_t)(uint32_t)-tally_type_lowest(v->type);
    }
    if (v->last_use) made.out = v->number = nfree ? t->free_slots[--nfree] : pass->nslots++;
    t->made->instructions[pass->ninstructions++] = made;
    if (v->op == TALLY_DEVICE_OP_LOOKUP)
      t->made->instructions[pass->ninstructions++] = array_instruction(t->plan, v->source);
    v->done = pass->ninstructions;
  }
}

/* ---- The whole ------------------------------------------------------------------------------- */

static const tally_program *build_program(const tally_plan *plan, const tally_pass_request *request,
                                          tally_arena *arena) {
  int32_t *nodes = TALLY_NEW(arena, int32_t, request->count);
  if (!nodes) return NULL;
  for (int32_t i = 0; i < request->count; i++) {
    const int32_t operand = *request->operands[i];
    nodes[i] = operand >= 0 && tally_is_per_element(plan, operand) ? operand : TALLY_NONE;
  }
  return tally_program_build(plan, &(tally_sink_operands){nodes, request->count}, 1,
                             TALLY_LOADS_FIRST, arena);
}

/* Runs the first two sweeps, from the start. Fails if memory runs out. */
static bool sweep(translator *t, tally_arena *arena) {
  /* An instruction adds at most itself and three uniforms or copies, and an operand itself and a
   * copy. Each value takes at most two instructions. */
  const size_t most = 4 * (size_t)t->program->ninstructions + 2 * (size_t)t->request->count;
  const size_t numbers = TALLY_MAX_DIMS + (size_t)t->nviews;
  *t->made = (tally_translation){
      .pass = {.unstaged = t->unstaged, .direct = t->direct},
      .indexed = t->request->indexed,
      .loads = TALLY_NEW(arena, tally_load, t->program->ninstructions + numbers),
      .instructions = TALLY_NEW(arena, tally_device_instruction, 2 * most)};
  t->nvalues = 1;
  t->values = TALLY_NEW(arena, value, most + 1);
  t->of_slot = TALLY_NEW(arena, int32_t, t->program->nslots);
  t->of_number = TALLY_NEW(arena, int32_t, numbers);
  t->of_operand = TALLY_NEW(arena, int32_t, t->request->count);
  t->free_slots = TALLY_NEW(arena, int32_t, most);
  if (arena->failed) return false;
  t->values[0].op = TALLY_NONE;
  list_values(t);
  find_held(t, t->unstaged); /* a column is the first value */
  return true;
}

bool tally_translate(const tally_plan *plan, int32_t nviews, const tally_pass_request *request,
                     tally_arena *arena, tally_translation *made) {
  translator t = {plan, request, build_program(plan, request, arena), made, nviews};
  t.direct = request->strides_of != NULL;
  t.unstaged = request->may_be_unstaged && !t.direct;
  if (!t.program || !sweep(&t, arena)) return false;
  if (t.unstaged && !can_be_unstaged(&t)) {
    t.unstaged = false;
    if (!sweep(&t, arena)) return false;
  }
  write_instructions(&t);
  if (t.direct && (made->pass.library || made->pass.nslots > MOST_DIRECT_SLOTS)) {
    t.direct = false;
    if (!sweep(&t, arena)) return false;
    write_instructions(&t);
  }
  for (int32_t i = 0; i < request->count; i++) {
    if (*request->operands[i] == TALLY_NONE) continue;
    const value *delivered = &t.values[t.of_operand[i]];
    *request->operands[i] = is_wanted_held(request, i) ? delivered->done : delivered->number;
  }
  return true;
}
