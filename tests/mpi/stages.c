/* Plans with groups, stages and quantiles across ranks. */
#include "ranks.h"

static const char grouped[] =
    "total = q * sum(x); ids = sum(index(0))\n"
    "by k into 5 { m = mean(x, w) }; by x > 0 { n = count() }; top = max(m)\n"
    "by spread(bin(x, -1, 1, 3, wrap), 2), logbin(w, 0.1, 9, 2, clamp) { rho = sum(w) }";
static const char staged[] =
    "a = sum((x - q * mean(x))^2); by bin(x, min(x), max(x), 3) { n = count() }\n"
    "by k into 5 { middle = median(x, w); above = count(where x > middle) }";

static void check_serial_bits(tally_result *result, const tally_plan *plan,
                              const tally_axes *axes) {
  const packed merged = pack(result);
  const packed serial = pack(reduce_rows(plan, axes, 0, ROWS, 2));
  CHECK(same_bytes(&merged, &serial));
}

static void groups_take_one_merge(void) {
  const tally_plan *plan = plan_of(grouped, true);
  tally_result *result = reduce_share(plan, NULL);
  const int before = collectives;
  OK(tally_mpi_allreduce(result, TALLY_OK, MPI_COMM_WORLD, &error));
  CHECK(collectives - before == 3);
  check_serial_bits(result, plan, NULL);
}

static void one_call_runs_every_stage(void) {
  const char *const texts[] = {"s = q * sum(x)", grouped, staged};
  const tally_axes columns = {1, {1}, {0}, {COLUMNS}};
  for (int turn = 0; turn < 4; turn++) {
    const tally_plan *plan = plan_of(texts[turn < 3 ? turn : 2], true);
    const tally_axes *axes = turn < 3 ? NULL : &columns;
    tally_result *result = empty_result(plan, axes);
    OK(run_share(result, 2, &error));
    check_serial_bits(result, plan, axes);
  }
}

static void a_staged_result_is_not_merged_afterwards(void) {
  tally_result *result = reduce_share(plan_of(staged, false), NULL);
  FAILS(tally_mpi_allreduce(result, TALLY_OK, MPI_COMM_WORLD, &error), TALLY_ERROR_MISMATCH,
        "tally_mpi_run");
}

/* Only the last rank has the last row, whose key is bad in the second stage. */
static void a_failure_in_a_later_stage_reaches_every_rank(void) {
  const tally_plan *plan = plan_of("by index(0) + (max(k) > 0) into 6; n = count()", false);
  FAILS(run_share(empty_result(plan, NULL), 2, &error),
        rank == nranks - 1 ? TALLY_ERROR_KEY : TALLY_ERROR_MPI, "key");
}

void test_stages(void) {
  RUN(groups_take_one_merge);
  RUN(one_call_runs_every_stage);
  RUN(a_staged_result_is_not_merged_afterwards);
  RUN(a_failure_in_a_later_stage_reaches_every_rank);
}
