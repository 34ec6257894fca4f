/* Array parameters across ranks, each of which holds its own part of a field. */
#include "ranks.h"

enum { EACH = 4 };

static const tally_schema with_field = {
    .params = (tally_param[]){{"E", TALLY_F64 | TALLY_ARRAY_1D}}, .nparams = 1};

/* Entry n of the field is n. The last rank lacks `missing` of the entries that it needs. */
static tally_status gather(const char *text, int missing, double *s, tally_error *failure) {
  double line[EACH + 1];
  for (int n = 0; n <= EACH; n++) line[n] = rank * EACH + n;
  const int64_t first = (int64_t)rank * EACH;
  const tally_array_param own = {line, {EACH + 1 - (rank == nranks - 1) * missing}, {first}};
  const tally_value value = tally_value_of_array(&own);
  tally_context *context = NULL;
  tally_plan *plan = NULL;
  tally_blocks *blocks = NULL;
  tally_result *result = NULL;
  OK(tally_context_create("cpu", &(tally_context_options){.threads = 1}, &context, &error));
  OK(tally_plan_create(&with_field, text, &(tally_plan_options){.exact = 1}, &plan, &error));
  OK(tally_blocks_create(&with_field, TALLY_HOST, &blocks, &error));
  OK(tally_blocks_add(blocks, &(tally_block){{EACH}, {first}}, 1, &error));
  OK(tally_result_create(plan, &result, &error));
  const tally_status status =
      tally_mpi_run(context, blocks, &value, result, MPI_COMM_WORLD, failure);
  OK(tally_result_real(result, "s", s, &error));
  tally_result_destroy(result);
  tally_blocks_destroy(blocks);
  tally_plan_destroy(plan);
  tally_context_destroy(context);
  return status;
}

static void each_rank_gathers_from_its_own_array(void) {
  const double n = nranks * EACH;
  double s = 0;
  OK(gather("s = sum(interp(E, 1, index(0) + 0.5))", 0, &s, &error));
  CHECK(s == n * n / 2);
  OK(gather("e = interp(E, 1, index(0) + 0.5); s = sum(abs(e - mean(e)))", 0, &s, &error));
  CHECK(s == n * n / 4);
}

static void an_index_outside_fails_every_rank(void) {
  double s = 1;
  FAILS(gather("s = sum(E[index(0) + 1])", 1, &s, &error),
        rank == nranks - 1 ? TALLY_ERROR_RANGE : TALLY_ERROR_MPI, "");
  CHECK(s == 0);
}

void test_arrays(void) {
  RUN(each_rank_gathers_from_its_own_array);
  RUN(an_index_outside_fails_every_rank);
}
