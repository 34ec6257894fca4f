#ifndef TALLY_RESULT_H
#define TALLY_RESULT_H

#include "plan.h"

/* One allocation: the arrays follow the struct. */
struct tally_result {
  const tally_plan *plan;
  tally_word *state;
  tally_word *params; /* per binding; only the kept ones matter */
  bool started;       /* something has been added since the last reset */

  tally_word *values; /* per node; the outputs, while `finished` */
  bool finished;
  tally_word *incoming_state, *incoming_params; /* of the call in progress */
};

/* Refuses parameters that differ from those that the result keeps. */
tally_status tally_result_check_params(const tally_result *result, const tally_word *params,
                                       tally_error *error);

/* Adds a state that was reduced with checked parameters. It needs the default floating-point
 * state. */
void tally_result_absorb(tally_result *result, const tally_word *state, const tally_word *params);

/* Sets the per-call entries of `values`. It needs the default floating-point state. */
void tally_result_bind(tally_result *result, const tally_word *params);

#endif
