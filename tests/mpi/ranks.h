/* A small harness for tests under mpirun, where Criterion's forked workers cannot run. */
#ifndef TEST_RANKS_H
#define TEST_RANKS_H

#include <stdbool.h>
#include <stddef.h>
#include <tally_mpi.h>

/* The data: ROWS x COLUMNS elements with columns x, w and k, and the parameter q. */
enum { ROWS = 6, COLUMNS = 11, MOST_CELLS = 5 * COLUMNS };
extern const tally_schema schema;

extern int rank, nranks;
extern int collectives; /* blocking reductions and broadcasts so far */

/* A failed check aborts all ranks. */
#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define FAILS(call, expected, cause)                                                               \
  do {                                                                                             \
    tally_error error = {0};                                                                       \
    check_status(call, &error, expected, cause, __FILE__, __LINE__);                               \
  } while (0)
#define OK(call) FAILS(call, TALLY_OK, "")
#define RUN(test) run(test, #test)

void check(bool holds, const char *what, const char *file, int line);
void check_status(tally_status status, const tally_error *error, tally_status expected,
                  const char *cause, const char *file, int line);
void run(void (*test)(void), const char *name);

/* What these return lasts until the test ends. */
const tally_plan *plan_of(const char *text, bool exact);
tally_result *empty_result(const tally_plan *plan, const tally_axes *axes);
tally_result *reduce_rows(const tally_plan *plan, const tally_axes *axes, int first, int end,
                          double q);
/* This rank's rows, with q = 2. With seven ranks, one has none. */
tally_result *reduce_share(const tally_plan *plan, const tally_axes *axes);
/* Those rows, for the caller to destroy. */
tally_blocks *own_rows(void);
/* tally_mpi_run, over the same rows. */
tally_status run_share(tally_result *result, double q, tally_error *error);

typedef struct packed {
  int64_t size;
  unsigned char bytes[1 << 19];
} packed;

packed pack(const tally_result *result);
bool same_bytes(const packed *a, const packed *b);

void test_merges(void);
void test_stages(void);
void test_arrays(void);
void test_recorder(void);
void test_failures(void);

#endif
