/* Checks of what the application declares. */
#ifndef TALLY_SCHEMA_H
#define TALLY_SCHEMA_H

#include "arena.h"
#include "hash.h"
#include "ops/word.h"
#include "tally.h"

/* Checks a schema and copies it into the arena, with `ndims` at least 1. */
tally_status tally_schema_copy(const tally_schema *schema, tally_arena *arena, tally_schema *copy,
                               tally_error *error);

/* The names of the columns, the call parameters and the block parameters, numbered in that order.
 */
const char *tally_schema_name(const tally_schema *schema, int32_t number);

/* Identifies all that a plan and blocks must agree on. The schema must be a checked copy. */
tally_hash tally_schema_layout(const tally_schema *schema);

/* Takes the field of a parameter's declared type, and refuses a value in the other. */
tally_status tally_param_word(const tally_param *param, tally_value value, tally_word *word,
                              tally_error *error);

#endif
