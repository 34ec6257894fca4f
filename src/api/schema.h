/* Checks of what the application declares. */
#ifndef TALLY_API_SCHEMA_H
#define TALLY_API_SCHEMA_H

#include "base/arena.h"
#include "layout/schema.h"
#include "ops/word.h"

/* Checks a schema and copies it into the arena, with `ndims` at least 1. */
tally_status tally_schema_copy(const tally_schema *schema, tally_arena *arena, tally_schema *copy,
                               tally_error *error);

/* Takes the field of a parameter's declared type, and refuses a value in the other. */
tally_status tally_param_word(const tally_param *param, tally_value value, tally_word *word,
                              tally_error *error);

#endif
