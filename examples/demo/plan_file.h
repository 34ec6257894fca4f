#ifndef DEMO_PLAN_FILE_H
#define DEMO_PLAN_FILE_H

#include <tally.h>

/* Compiles a user's file. On failure it returns NULL, having said why on stderr in the form that
 * editors jump to: FILE:LINE:COLUMN: cause. */
tally_plan *plan_from_file(const tally_schema *schema, const char *path);

#endif
