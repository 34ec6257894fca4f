/* Runs one check at sizes on both sides of the vector, tile, chunk, team and thread thresholds. */
#ifndef TEST_SWEEP_H
#define TEST_SWEEP_H

#include "support/harness.h"

/* `check` receives a zeroed table of at least one element. On the CPU the sizes are repeated with
 * other tiles and thread counts; on a device, some of the tables are streamed from the host. */
void sweep(const char *columns, void (*check)(test_table *table));

/* Enough elements for a CPU context to use several threads, and a device several teams. */
int64_t many_elements(void);

void fill_reals(test_table *table, const char *column, double value);
void fill_normal(test_table *table, const char *column, test_random *random);

/* The elements from `begin` up to `end`, as one block with id 0. */
tally_blocks *table_part(const test_table *table, int64_t begin, int64_t end);

tally_kind output_kind(const tally_plan *plan, const char *name);

#endif
