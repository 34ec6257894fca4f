/* What the kernels of exact plans are given. */
#ifndef TALLY_OFFLOAD_INTERFACE_EXACT_H
#define TALLY_OFFLOAD_INTERFACE_EXACT_H

#include "offload/interface/whole.h"

typedef struct tally_exact_args {
  tally_whole_args whole;
  tally_pass_sums *partials; /* one for each team */
  tally_pass_sums *total;    /* all zero between launches */
  tally_pass_sums *outcome;  /* pinned */
} tally_exact_args;

#endif
