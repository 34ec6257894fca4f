/* Builds the chains of kernels/chains/kernels.h from a program's arithmetic instructions. */
#ifndef TALLY_HOST_EVALUATE_CHAIN_H
#define TALLY_HOST_EVALUATE_CHAIN_H

#include "host/evaluate/evaluator.h"

typedef struct tally_chain_builder {
  tally_evaluator *evaluator;
  tally_task_list *list;
  tally_chain_op *next; /* where the next operation goes */
  tally_chain_input *next_input;
  tally_task *task; /* of the chain that is open, or NULL */
  /* The value in registers: its slot or TALLY_NONE, the operation that makes it, and the number of
   * its uses that have not taken it from there. */
  int32_t held;
  tally_chain_op *maker;
  int32_t uses_left;
} tally_chain_builder;

/* Appends an arithmetic instruction to the open chain, or opens one. `reader` is the next
 * instruction if that alone reads the value, or NULL. Returns true if it has appended that too. */
bool tally_chain_instruction(tally_chain_builder *builder, const tally_instruction *instruction,
                             const tally_instruction *reader);

/* Appends `inner` and its only `reader` as one operation, if they are a finite difference, and
 * `outer` too if it can. That is the reader's only reader, or NULL. Returns how many instructions
 * after `inner` it has appended, and 0 if it has done nothing. */
int tally_chain_difference(tally_chain_builder *builder, const tally_instruction *inner,
                           const tally_instruction *reader, const tally_instruction *outer);

/* Appends a sum of reals with these lanes. `product` is NULL, or the multiplication that makes its
 * terms, for which tally_chain_can_sum holds. */
void tally_chain_sum(tally_chain_builder *builder, tally_word *lanes, tally_operand_slots slots,
                     const tally_instruction *product);

bool tally_chain_can_sum(const tally_chain_builder *builder, const tally_instruction *product);

/* Ends the open chain, if there is one. That must precede any other task. */
void tally_chain_close(tally_chain_builder *builder);

#endif
