#include "ranks.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

const tally_schema schema = {.columns = (tally_column[]){{"x"}, {"w"}, {"k", TALLY_I32}},
                             .ncolumns = 3,
                             .ndims = 2,
                             .params = (tally_param[]){{"q"}},
                             .nparams = 1};
int rank, nranks, collectives;

enum { MOST_OBJECTS = 64 };
static tally_plan *plans[MOST_OBJECTS];
static tally_result *results[MOST_OBJECTS];
static int nplans, nresults;
static tally_context *context;
static double x[ROWS][COLUMNS], w[ROWS][COLUMNS];
static int32_t k[ROWS][COLUMNS];

/* MPI's profiling interface lets a program stand between Tally and the library. */
int MPI_Allreduce(const void *send, void *receive, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  collectives++;
  return PMPI_Allreduce(send, receive, count, type, op, comm);
}

int MPI_Reduce(const void *send, void *receive, int count, MPI_Datatype type, MPI_Op op, int root,
               MPI_Comm comm) {
  collectives++;
  return PMPI_Reduce(send, receive, count, type, op, root, comm);
}

int MPI_Bcast(void *data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  collectives++;
  return PMPI_Bcast(data, count, type, root, comm);
}

void check(bool holds, const char *what, const char *file, int line) {
  if (holds) return;
  (void)fprintf(stderr, "%s:%d: rank %d of %d: %s\n", file, line, rank, nranks, what);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

void check_status(tally_status status, const tally_error *error, tally_status expected,
                  const char *cause, const char *file, int line) {
  check(status == expected && error->status == expected && strstr(error->message, cause),
        status ? error->message : "it succeeded", file, line);
}

void run(void (*test)(void), const char *name) {
  test();
  while (nresults) tally_result_destroy(results[--nresults]);
  while (nplans) tally_plan_destroy(plans[--nplans]);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) printf("passed: %s\n", name);
}

const tally_plan *plan_of(const char *text, bool exact) {
  CHECK(nplans < MOST_OBJECTS);
  OK(tally_plan_create(&schema, text, &(tally_plan_options){.exact = exact}, &plans[nplans],
                       &error));
  return plans[nplans++];
}

tally_result *empty_result(const tally_plan *plan, const tally_axes *axes) {
  CHECK(nresults < MOST_OBJECTS);
  OK(tally_result_create_table(plan, axes, &results[nresults], &error));
  return results[nresults++];
}

static tally_blocks *rows(int first, int end) {
  const tally_view views[] = {{x[first]}, {w[first]}, {k[first]}};
  const tally_block block = {.extent = {end - first, COLUMNS}, .origin = {first}, .views = views};
  tally_blocks *blocks = NULL;
  OK(tally_blocks_create(&schema, TALLY_HOST, &blocks, &error));
  OK(tally_blocks_add(blocks, &block, 1, &error));
  return blocks;
}

tally_result *reduce_rows(const tally_plan *plan, const tally_axes *axes, int first, int end,
                          double q) {
  tally_result *result = empty_result(plan, axes);
  tally_blocks *blocks = rows(first, end);
  OK(tally_reduce(context, blocks, &(tally_value){q}, result, &error));
  tally_blocks_destroy(blocks);
  return result;
}

tally_blocks *own_rows(void) { return rows(rank * ROWS / nranks, (rank + 1) * ROWS / nranks); }

tally_status run_share(tally_result *result, double q, tally_error *error) {
  tally_blocks *blocks = own_rows();
  const tally_status status =
      tally_mpi_run(context, blocks, &(tally_value){q}, result, MPI_COMM_WORLD, error);
  tally_blocks_destroy(blocks);
  return status;
}

tally_result *reduce_share(const tally_plan *plan, const tally_axes *axes) {
  return reduce_rows(plan, axes, rank * ROWS / nranks, (rank + 1) * ROWS / nranks, 2);
}

packed pack(const tally_result *result) {
  packed p = {tally_result_packed_size(result)};
  OK(tally_result_pack(result, p.bytes, sizeof p.bytes, &error));
  return p;
}

bool same_bytes(const packed *a, const packed *b) {
  return a->size == b->size && !memcmp(a->bytes, b->bytes, a->size);
}

int main(int argc, char **argv) {
  /* Values of many sizes, so that the order of a plain sum shows in its bits. */
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++) {
      const int n = i * COLUMNS + j;
      x[i][j] = ldexp((n * 37 % 101 - 30) / 7.0, n * 13 % 20);
      w[i][j] = (1 + n * 5 % 9) / 3.0;
      k[i][j] = n * n % 7 % 5;
    }
  int provided = 0;
  const tally_status early = tally_mpi_allreduce(NULL, TALLY_OK, MPI_COMM_WORLD, NULL);
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &nranks);
  CHECK(early == TALLY_ERROR_MPI);
  OK(tally_mpi_context_create(MPI_COMM_WORLD, NULL, NULL, &context, &error));
  test_merges();
  test_stages();
  test_arrays();
  test_recorder();
  test_failures();
  tally_context_destroy(context);
  MPI_Finalize();
  return 0;
}
