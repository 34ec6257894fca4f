/* Sums of a matrix's rows or columns by key, without a plan (docs/keys.md). */
#ifndef TALLY_KEYED_SUMS_H
#define TALLY_KEYED_SUMS_H

#include "tally/core.h"

TALLY_BEGIN_DECLARATIONS

TALLY_END_DECLARATIONS

#endif
