/* Packed one-dimensional columns: the data of most tests.
 *
 *   test_table *table = test_table_create(test_context(NULL), "x n:i32", 100);
 *   double *x = test_column(table, "x");
 *   ...
 *   EXPECT_REAL(test_run(table, "total = sum(x)"), "total", 4950); */
#ifndef TEST_TABLE_H
#define TEST_TABLE_H

#include "tally.h"

#include <stdbool.h>

typedef struct test_table {
  tally_context *context;
  const tally_schema *schema;
  int64_t count;
  void **columns; /* on the host, and zero at first */
  bool on_host;   /* blocks point at `columns` themselves, so that a device streams them */
} test_table;

/* `columns` is as for test_schema. */
test_table *test_table_create(tally_context *context, const char *columns, int64_t count);
void *test_column(const test_table *table, const char *name);

/* Copies the columns as they now are to the target, and cuts them into `nblocks` blocks. Block b
 * has id b and the elements from edges[b] up to edges[b + 1], whose global indices are kept. */
tally_blocks *test_table_cut(const test_table *table, const int64_t *edges, int64_t nblocks);

/* The same, as one block. */
tally_blocks *test_table_blocks(const test_table *table);

/* Compiles `text` and reduces the whole table. */
tally_result *test_run(const test_table *table, const char *text);

#endif
