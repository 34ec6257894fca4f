/* What goes wrong on one rank is an error on all, changes no result, and leaves MPI usable. */
#include "../suite/api/format1.h"
#include "ranks.h"

#include <stdlib.h>

static bool is_odd_one(void) { return rank == nranks / 2; }

static void refused_everywhere(tally_result *result, const char *cause) {
  const packed before = pack(result);
  FAILS(tally_mpi_allreduce(result, TALLY_OK, MPI_COMM_WORLD, &error), TALLY_ERROR_MISMATCH, cause);
  FAILS(tally_mpi_reduce(result, TALLY_OK, 0, MPI_COMM_WORLD, &error), TALLY_ERROR_MISMATCH, cause);
  tally_mpi_request *request = NULL;
  OK(tally_mpi_request_create(MPI_COMM_WORLD, &request, &error));
  OK(tally_mpi_iallreduce(result, TALLY_OK, request, &error));
  FAILS(tally_mpi_wait(request, &error), TALLY_ERROR_MISMATCH, cause);
  tally_mpi_request_destroy(request);
  const packed after = pack(result);
  CHECK(same_bytes(&before, &after));
}

static void different_plans_are_refused(void) {
  const char *text = "a = q * sum(x)";
  const char *others[] = {"a = q * sum(w)", "a = q * sum(x); b = var(x)",
                          "by k into 5\na = q * sum(x)"};
  for (int i = 0; i < 3; i++)
    refused_everywhere(empty_result(plan_of(is_odd_one() ? others[i] : text, false), NULL),
                       "plans");
  refused_everywhere(reduce_share(plan_of(text, is_odd_one()), NULL), "plans");
  refused_everywhere(empty_result(plan_of(text, false), &(tally_axes){1, {0}, {is_odd_one()}, {4}}),
                     "axes");
  refused_everywhere(reduce_rows(plan_of(text, false), NULL, 0, 1, is_odd_one()), "parameter");
}

static void different_bins_are_refused(void) {
  const tally_plan *plan = plan_of(FORMAT1_BINS_TEXT, false);
  refused_everywhere(reduce_rows(plan, NULL, 0, 1, is_odd_one() ? 20 : 10), "bins");
}

/* Rank 0 restores bytes that do not record their bounds. The others reduce no rows, with this q. */
static tally_result *restored_on_first_rank(const tally_plan *plan, double q) {
  tally_result *result = reduce_rows(plan, NULL, 0, 0, q);
  if (rank == 0) OK(tally_result_unpack(result, format1_bins, sizeof format1_bins, &error));
  return result;
}

static void bytes_without_bounds_take_those_of_other_ranks(void) {
  const tally_plan *plan = plan_of(FORMAT1_BINS_TEXT, false);
  if (nranks > 2) refused_everywhere(restored_on_first_rank(plan, rank == 2 ? 20 : 10), "bins");
  for (int to_all = 0; to_all < 2; to_all++) {
    tally_result *result = restored_on_first_rank(plan, 10);
    OK(to_all ? tally_mpi_allreduce(result, TALLY_OK, MPI_COMM_WORLD, &error)
              : tally_mpi_reduce(result, TALLY_OK, 0, MPI_COMM_WORLD, &error));
    FAILS(tally_result_merge(result, reduce_rows(plan, NULL, 0, 0, 20), &error),
          TALLY_ERROR_MISMATCH, "'q'");
    double counts[2];
    OK(tally_result_read(result, "n", &(tally_array){counts}, &error));
    if (to_all || rank == 0) CHECK(counts[0] == 5 && counts[1] == 3);
  }
}

static void different_roots_are_refused(void) {
  tally_result *result = reduce_share(plan_of("n = count()", false), NULL);
  FAILS(tally_mpi_reduce(result, TALLY_OK, is_odd_one(), MPI_COMM_WORLD, &error),
        TALLY_ERROR_MISMATCH, "roots");
  FAILS(is_odd_one() ? tally_mpi_allreduce(result, TALLY_OK, MPI_COMM_WORLD, &error)
                     : tally_mpi_reduce(result, TALLY_OK, 0, MPI_COMM_WORLD, &error),
        TALLY_ERROR_MISMATCH, "roots");
}

static tally_status fail_on_one_rank(tally_error *error) {
  tally_plan *plan = NULL;
  return is_odd_one() ? tally_plan_create(&schema, "a = sum(rho)", NULL, &plan, error) : TALLY_OK;
}

static void a_failure_reaches_every_rank(void) {
  tally_result *result = reduce_share(plan_of("a = sum(x)", false), NULL);
  const packed before = pack(result);
  const tally_status expected = is_odd_one() ? TALLY_ERROR_PLAN : TALLY_ERROR_MPI;
  tally_result *passed = is_odd_one() ? NULL : result;
  FAILS(tally_mpi_allreduce(passed, fail_on_one_rank(&error), MPI_COMM_WORLD, &error), expected,
        "unknown name 'rho'");
  FAILS(tally_mpi_reduce(passed, fail_on_one_rank(&error), 0, MPI_COMM_WORLD, &error), expected,
        "unknown name 'rho'");
  CHECK(tally_mpi_allreduce(result, fail_on_one_rank(NULL), MPI_COMM_WORLD, NULL) == expected);
  tally_mpi_request *request = NULL;
  OK(tally_mpi_request_create(MPI_COMM_WORLD, &request, &error));
  tally_error own;
  CHECK(!tally_mpi_iallreduce(result, fail_on_one_rank(&own), request, &own));
  FAILS(tally_mpi_wait(request, &error), expected, "unknown name 'rho'");
  tally_mpi_request_destroy(request);
  const packed after = pack(result);
  CHECK(same_bytes(&before, &after));
}

static void a_bad_argument_reaches_every_rank(void) {
  tally_result *result = empty_result(plan_of("a = sum(x)", false), NULL);
  const tally_status expected = is_odd_one() ? TALLY_ERROR_ARGUMENT : TALLY_ERROR_MPI;
  FAILS(tally_mpi_allreduce(is_odd_one() ? NULL : result, TALLY_OK, MPI_COMM_WORLD, &error),
        expected, "NULL");
  FAILS(tally_mpi_reduce(result, TALLY_OK, is_odd_one() ? nranks : 0, MPI_COMM_WORLD, &error),
        expected, "root");
  FAILS(tally_mpi_allreduce(result, TALLY_OK, MPI_COMM_NULL, &error), TALLY_ERROR_ARGUMENT,
        "MPI_COMM_NULL");
  tally_context *context = NULL;
  FAILS(tally_mpi_context_create(MPI_COMM_WORLD, is_odd_one() ? "abacus" : "cpu", NULL, &context,
                                 &error),
        expected, "abacus");
  CHECK(!context);
}

/* The test is started with no binding, so every rank may use every core. */
static void ranks_divide_the_cores(void) {
  unsetenv("OMP_NUM_THREADS");
  tally_context *contexts[2];
  tally_context_info alone, shared;
  OK(tally_context_create("cpu", NULL, &contexts[0], &error));
  OK(tally_mpi_context_create(MPI_COMM_WORLD, "cpu", NULL, &contexts[1], &error));
  OK(tally_context_describe(contexts[0], &alone, &error));
  OK(tally_context_describe(contexts[1], &shared, &error));
  MPI_Allreduce(MPI_IN_PLACE, &shared.threads, 1, MPI_INT32_T, MPI_SUM, MPI_COMM_WORLD);
  CHECK(shared.threads >= nranks &&
        shared.threads <= (alone.threads > nranks ? alone.threads : nranks));
  for (int c = 0; c < 2; c++) tally_context_destroy(contexts[c]);
}

void test_failures(void) {
  if (nranks > 1) {
    RUN(different_plans_are_refused);
    RUN(different_bins_are_refused);
    RUN(bytes_without_bounds_take_those_of_other_ranks);
    RUN(different_roots_are_refused);
  }
  RUN(a_failure_reaches_every_rank);
  RUN(a_bad_argument_reaches_every_rank);
  RUN(ranks_divide_the_cores);
}
