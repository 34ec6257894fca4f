/* A plan's text from a file, and the file's name and lines in its errors. */
#ifndef TALLY_RECORDER_SOURCE_H
#define TALLY_RECORDER_SOURCE_H

#include "failure.h"

/* Returns the plan, to be freed. Blank lines and spaces come before it, so that every line and
 * column that the compiler mentions is the file's. */
tally_status tally_read_source(const char *file, const tally_excerpt *excerpt, char **text,
                               tally_error *error);

/* Rewrites a failure that starts "line 3, column 5" as "file:3:5", and leaves others alone. */
void tally_name_source(const char *file, tally_error *error);

/* tally_plan_create, with errors that name the file. */
tally_status tally_compile_source(const tally_schema *schema, const char *file, const char *text,
                                  const tally_plan_options *options, tally_plan **plan,
                                  tally_error *error);

#endif
