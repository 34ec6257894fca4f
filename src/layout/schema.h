/* Questions about a schema that has been checked. */
#ifndef TALLY_LAYOUT_SCHEMA_H
#define TALLY_LAYOUT_SCHEMA_H

#include "base/arena.h"
#include "base/hash.h"
#include "ops/word.h"
#include "tally.h"

/* The names of the columns, the call parameters and the block parameters, numbered in that order.
 */
const char *tally_schema_name(const tally_schema *schema, int32_t number);

/* Identifies all that a plan and blocks must agree on. The schema must be a checked copy. */
tally_hash tally_schema_layout(const tally_schema *schema);

#endif
