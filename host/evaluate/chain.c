/* Chooses each operation's function by where its operands are. Every value starts out stored, and
 * its store is dropped once all its uses have taken it from registers. */
#include "host/evaluate/chain.h"

static const tally_chain_kernels *kernels_of(const tally_chain_builder *b) {
  return b->evaluator->kernels->chains;
}

void tally_chain_close(tally_chain_builder *b) {
  if (!b->task) return;
  b->task->repeat = b->next;
  b->task->inputs_end = b->next_input;
  /* With one operation, prefetching for each strip would cost more than it gains. */
  if (b->next - b->task->chain <= 2) b->task->lookahead = NULL;
  *b->next++ = (tally_chain_op){kernels_of(b)->repeat};
  for (const tally_chain_op *op = b->task->chain; op < b->task->repeat; op++)
    if (op->is_sum)
      *b->next++ = (tally_chain_op){kernels_of(b)->fold, .out = op->out, .is_sum = true};
  *b->next++ = (tally_chain_op){kernels_of(b)->end};
  b->task = NULL;
  b->held = TALLY_NONE;
}

static bool has_room(const tally_chain_builder *b) {
  return b->task && b->next - b->task->chain < TALLY_LONGEST_CHAIN;
}

/* Starts a new chain, unless the open one has room. */
static void open_chain(tally_chain_builder *b) {
  if (has_room(b)) return;
  tally_chain_close(b);
  b->task = tally_add_task(b->evaluator, b->list, 0);
  b->task->run = kernels_of(b)->run;
  b->task->chain = b->next;
  b->task->inputs = b->next_input;
  *b->next++ = (tally_chain_op){kernels_of(b)->prepare, .memory = &b->evaluator->chains};
  b->task->lookahead = &b->evaluator->lookahead;
}

/* Of the `count` operands, some may be TALLY_NONE. */
static tally_chain_op *append(tally_chain_builder *b, tally_chain_code code,
                              const int32_t *operands, int count, int32_t cost) {
  assert(code);
  tally_chain_op *op = b->next++;
  *op = (tally_chain_op){code};
  for (int i = 0; i < count; i++) {
    if (operands[i] == TALLY_NONE) continue;
    op->at[i] = b->evaluator->at[operands[i]];
    op->varies[i] = tally_is_uniform(b->evaluator, operands[i]) ? 0 : -1;
    if (operands[i] < b->evaluator->plan->nloads)
      *b->next_input++ = (tally_chain_input){&op->at[i], operands[i]};
  }
  b->task->progress += cost;
  return op;
}

static void take_held(tally_chain_builder *b) {
  if (--b->uses_left == 0 && b->maker) b->maker->out = NULL;
}

/* Notes that `op` leaves the instruction's value in registers. */
static void hold(tally_chain_builder *b, tally_chain_op *op, const tally_instruction *instruction) {
  op->out = tally_slot(b->evaluator, instruction->out);
  b->held = instruction->out;
  b->maker = op;
  b->uses_left = instruction->uses;
}

static tally_source source_of(const tally_chain_builder *b, int32_t operand) {
  if (operand == b->held) return TALLY_IN_REGISTERS;
  return tally_is_uniform(b->evaluator, operand) ? TALLY_IN_UNIFORM : TALLY_IN_SLOT;
}

static bool commutes(tally_op op) { return op == TALLY_OP_ADD || op == TALLY_OP_MUL; }

/* The operands of a basic operation, in the order that its kernels take. */
typedef struct pair {
  int32_t operands[2];
  tally_source a, b;
} pair;

static pair pair_of(const tally_chain_builder *b, const tally_instruction *instruction) {
  const int32_t *arg = instruction->arg;
  const bool swap = commutes(instruction->op) && source_of(b, arg[0]) > source_of(b, arg[1]);
  pair p = {{arg[swap], arg[!swap]}, source_of(b, arg[swap]), source_of(b, arg[!swap])};
  if (instruction->op == TALLY_OP_MUL && arg[0] == arg[1] && p.a == TALLY_IN_SLOT)
    p.b = TALLY_IN_FIRST;
  return p;
}

/* Appends `side` and `outer` as one, if `outer` combines the value in registers with `side`'s. */
static bool append_with_side(tally_chain_builder *b, const tally_instruction *side,
                             const tally_instruction *outer) {
  if ((int)side->op >= TALLY_SIDE_OPS || (int)outer->op >= TALLY_SIDE_OPS) return false;
  const bool second = outer->arg[0] == side->out;
  const pair p = pair_of(b, side);
  if (outer->arg[second] != b->held || p.a == TALLY_IN_REGISTERS || p.b == TALLY_IN_REGISTERS)
    return false;
  const tally_chain_code code =
      kernels_of(b)->with_side[outer->op][second && !commutes(outer->op)][side->op][p.a][p.b];
  if (!code) return false;
  take_held(b);
  hold(b, append(b, code, p.operands, 2, 2), outer);
  return true;
}

static bool append_basic(tally_chain_builder *b, const tally_instruction *instruction) {
  const pair p = pair_of(b, instruction);
  const tally_chain_code code = kernels_of(b)->basic[instruction->op][p.a][p.b];
  if (!code) return false;
  if (p.a == TALLY_IN_REGISTERS) take_held(b);
  if (p.b == TALLY_IN_REGISTERS) take_held(b);
  hold(b, append(b, code, p.operands, 2, tally_op_cost(instruction->op)), instruction);
  return true;
}

static void append_general(tally_chain_builder *b, const tally_instruction *instruction) {
  int in_registers = 0;
  for (int i = 0; i < 3 && !in_registers; i++)
    if (instruction->arg[i] == b->held) in_registers = i + 1;
  if (in_registers) take_held(b);
  const tally_chain_code code = kernels_of(b)->general[instruction->op][in_registers];
  hold(b, append(b, code, instruction->arg, 3, tally_op_cost(instruction->op)), instruction);
}

bool tally_chain_instruction(tally_chain_builder *b, const tally_instruction *instruction,
                             const tally_instruction *reader) {
  open_chain(b);
  if (reader && append_with_side(b, instruction, reader)) return true;
  if (!append_basic(b, instruction)) append_general(b, instruction);
  return false;
}

static tally_difference_form form_of(const tally_chain_builder *b, const tally_instruction *outer) {
  if (!outer || (outer->op != TALLY_OP_ADD && outer->op != TALLY_OP_SUB) ||
      (outer->arg[0] != b->held && outer->arg[1] != b->held))
    return TALLY_DIFFERENCE_ALONE;
  if (outer->op == TALLY_OP_ADD) return TALLY_HELD_PLUS_DIFFERENCE;
  return outer->arg[0] == b->held ? TALLY_HELD_MINUS_DIFFERENCE : TALLY_DIFFERENCE_MINUS_HELD;
}

int tally_chain_difference(tally_chain_builder *b, const tally_instruction *inner,
                           const tally_instruction *reader, const tally_instruction *outer) {
  if (inner->op != TALLY_OP_SUB || reader->op != TALLY_OP_MUL) return 0;
  const int32_t operands[] = {inner->arg[0], inner->arg[1],
                              reader->arg[reader->arg[0] == inner->out]};
  if (source_of(b, operands[0]) != TALLY_IN_SLOT || source_of(b, operands[1]) != TALLY_IN_SLOT ||
      source_of(b, operands[2]) != TALLY_IN_UNIFORM)
    return 0;
  open_chain(b);
  /* A held value that is needed no more may have the slot that the product is given. */
  const tally_difference_form form = form_of(b, reader->out == b->held ? NULL : outer);
  const bool alone = form == TALLY_DIFFERENCE_ALONE;
  if (!alone) take_held(b);
  hold(b, append(b, kernels_of(b)->difference[form], operands, 3, 3 - alone),
       alone ? reader : outer);
  return alone ? 1 : 2;
}

bool tally_chain_can_sum(const tally_chain_builder *b, const tally_instruction *product) {
  if (product->op != TALLY_OP_MUL || !has_room(b)) return false;
  const pair p = pair_of(b, product);
  return p.a == TALLY_IN_REGISTERS && p.b == TALLY_IN_SLOT;
}

void tally_chain_sum(tally_chain_builder *b, tally_word *lanes, tally_operand_slots slots,
                     const tally_instruction *product) {
  open_chain(b);
  const pair p = product ? pair_of(b, product) : (pair){{slots.value, slots.value}};
  if (b->held != p.operands[0]) {
    const int32_t copied[] = {p.operands[0], p.operands[0], p.operands[0]};
    append(b, kernels_of(b)->general[TALLY_OP_COPY][0], copied, 3, 0);
    b->held = p.operands[0];
    b->maker = NULL;
  }
  take_held(b);
  const bool masked = slots.mask != TALLY_NONE;
  const int32_t operands[] = {slots.mask, product ? p.operands[1] : TALLY_NONE};
  tally_chain_op *op =
      append(b, kernels_of(b)->sum[product != NULL][masked], operands, 2, product ? 2 : 1);
  op->out = lanes;
  op->is_sum = true;
}
