/* What the tests of lookups share. */
#ifndef TEST_LOOKUPS_PARTICLES_H
#define TEST_LOOKUPS_PARTICLES_H

#include "support/harness.h"

/* A table of `count` elements whose schema also has these call parameters. */
test_table *particles(tally_context *context, const char *columns, const char *params,
                      int64_t count);

/* The value of a packed array of one dimension, from index `origin`, in host memory. */
tally_value host_array(const void *data, int64_t extent, int64_t origin);

/* The same for a copy of `bytes` on the context's target. */
tally_value target_array(tally_context *context, const void *data, int64_t bytes, int64_t extent,
                         int64_t origin);

/* Maps the table by a plan whose one output is called v, and returns its values on the host. */
const double *mapped(const test_table *table, const char *text, const tally_value *params);

/* The blocks of one real column called v, with as many elements as the table. */
tally_blocks *column_v(const test_table *table, const double *v);

#endif
