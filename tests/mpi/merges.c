/* Merges across ranks. Every rank runs every test; a test must make the same collectives on all. */
#include "ranks.h"

#include <math.h>
#include <string.h>

static const char everything[] =
    "total = q * sum(x); n = count(x > 0); low = min(x); high = max(x)\n"
    "mean = mean(x, w); spread = std(x, w); xw = cov(x, w); tails = kurtosis(x, w)\n"
    "top = argmax(x); its_w = at(top, w); first = argmin(k)\n";
static const char grouped[] =
    "by k into 5\ntotal = q * sum(x); spread = var(x, w); top = argmax(x)";

/* Every element on one rank, in one block. */
static tally_result *serial(const tally_plan *plan, const tally_axes *axes) {
  return reduce_rows(plan, axes, 0, ROWS, 2);
}

static void same_on_all_ranks(const tally_result *result) {
  const packed own = pack(result);
  packed roots = own;
  MPI_Bcast(roots.bytes, sizeof roots.bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
  CHECK(same_bytes(&own, &roots));
}

static bool is_close(double a, double b) {
  return a == b || fabs(a - b) <= 1e-11 * fabs(b) || (isnan(a) && isnan(b));
}

static void check_close(const tally_plan *plan, tally_result *result, tally_result *expected) {
  tally_shape shape;
  OK(tally_result_shape(result, &shape, &error));
  for (int32_t o = 0; o < tally_plan_output_count(plan); o++) {
    tally_output output;
    OK(tally_plan_output(plan, o, &output, &error));
    if (output.kind == TALLY_POSITION) {
      static tally_position got[MOST_CELLS], wanted[MOST_CELLS];
      OK(tally_result_positions(result, output.name, got, MOST_CELLS, &error));
      OK(tally_result_positions(expected, output.name, wanted, MOST_CELLS, &error));
      CHECK(!memcmp(got, wanted, shape.cells * sizeof *got));
      continue;
    }
    double got[MOST_CELLS], wanted[MOST_CELLS];
    OK(tally_result_read(result, output.name, &(tally_array){got}, &error));
    OK(tally_result_read(expected, output.name, &(tally_array){wanted}, &error));
    for (int64_t c = 0; c < shape.cells; c++)
      check(is_close(got[c], wanted[c]), output.name, __FILE__, __LINE__);
  }
}

static tally_status allreduce(tally_result *result, bool blocking, tally_error *error) {
  if (blocking) return tally_mpi_allreduce(result, TALLY_OK, MPI_COMM_WORLD, error);
  tally_mpi_request *request = NULL;
  tally_status status = tally_mpi_request_create(MPI_COMM_WORLD, &request, error);
  if (!status) status = tally_mpi_iallreduce(result, TALLY_OK, request, error);
  for (int32_t done = 0; !status && !done;) status = tally_mpi_test(request, &done, error);
  tally_mpi_request_destroy(request);
  return status;
}

static const tally_axes *const tables[] = {NULL, &(tally_axes){1, {0}, {0}, {ROWS}},
                                           &(tally_axes){1, {1}, {0}, {COLUMNS}}};

static void all_ranks_get_the_whole(void) {
  for (int i = 0; i < 3 * 2 * 2; i++) {
    const tally_plan *plan = plan_of(i / 3 % 2 ? grouped : everything, false);
    tally_result *result = reduce_share(plan, tables[i % 3]);
    OK(allreduce(result, i < 6, &error));
    check_close(plan, result, serial(plan, tables[i % 3]));
    same_on_all_ranks(result);
  }
}

/* The serial result is the same in every run, so this also compares the rank counts. */
static void exact_mode_has_the_serial_bits(void) {
  for (int i = 0; i < 3 * 2 * 2; i++) {
    const tally_plan *plan = plan_of(i / 3 % 2 ? grouped : everything, true);
    tally_result *result = reduce_share(plan, tables[i % 3]);
    OK(allreduce(result, i < 6, &error));
    const packed got = pack(result), wanted = pack(serial(plan, tables[i % 3]));
    CHECK(same_bytes(&got, &wanted));
  }
}

static void only_the_root_changes(void) {
  const tally_plan *plan = plan_of(grouped, false);
  for (int root = 0; root < nranks; root++) {
    tally_result *result = reduce_share(plan, NULL);
    const packed before = pack(result);
    OK(tally_mpi_reduce(result, TALLY_OK, root, MPI_COMM_WORLD, &error));
    const packed after = pack(result);
    if (rank == root)
      check_close(plan, result, serial(plan, NULL));
    else
      CHECK(same_bytes(&before, &after));
  }
}

/* Such a rank has never seen the parameter that an output needs. */
static void ranks_without_data_take_part(void) {
  const tally_plan *plan = plan_of(everything, false);
  for (int call = 0; call < 3; call++) {
    tally_result *result = rank == nranks - 1 ? serial(plan, NULL) : empty_result(plan, NULL);
    OK(call < 2 ? allreduce(result, call, &error)
                : tally_mpi_reduce(result, TALLY_OK, 0, MPI_COMM_WORLD, &error));
    if (call < 2 || rank == 0) check_close(plan, result, serial(plan, NULL));
  }
  tally_result *result = empty_result(plan, NULL);
  OK(allreduce(result, true, &error));
  const packed got = pack(result), wanted = pack(empty_result(plan, NULL));
  CHECK(same_bytes(&got, &wanted));
}

/* Equal in value, index and id, the elements differ only in which rank holds them. */
static void the_lowest_rank_wins_a_full_tie(void) {
  const tally_plan *plan = plan_of("p = argmax(0 * k); who = at(p, q)", false);
  for (int call = 0; call < 2 + nranks; call++) {
    tally_result *result = reduce_rows(plan, NULL, 0, 1, rank);
    OK(call < 2 ? allreduce(result, call, &error)
                : tally_mpi_reduce(result, TALLY_OK, call - 2, MPI_COMM_WORLD, &error));
    double who = -1;
    OK(tally_result_real(result, "who", &who, &error));
    CHECK(who == (call < 2 || rank == call - 2 ? 0 : rank));
  }
}

static void requests_overlap_and_are_reused(void) {
  const tally_plan *plans[] = {plan_of(everything, false), plan_of(grouped, false)};
  tally_mpi_request *requests[2];
  for (int r = 0; r < 2; r++) OK(tally_mpi_request_create(MPI_COMM_WORLD, &requests[r], &error));
  for (int round = 0; round < 2; round++) {
    tally_result *results[] = {reduce_share(plans[0], NULL), reduce_share(plans[1], NULL)};
    for (int r = 0; r < 2; r++) OK(tally_mpi_iallreduce(results[r], TALLY_OK, requests[r], &error));
    FAILS(tally_mpi_iallreduce(results[0], TALLY_OK, requests[0], &error), TALLY_ERROR_ARGUMENT,
          "in progress");
    int32_t done = 0;
    OK(tally_mpi_test(requests[rank % 2], &done, &error));
    MPI_Barrier(MPI_COMM_WORLD);
    for (int r = 0; r < 2; r++) {
      OK(tally_mpi_wait(requests[r], &error));
      check_close(plans[r], results[r], serial(plans[r], NULL));
    }
  }
  for (int r = 0; r < 2; r++) tally_mpi_request_destroy(requests[r]);
}

static void a_part_of_the_ranks_merges_alone(void) {
  MPI_Comm half;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
  tally_result *result = reduce_rows(plan_of("n = count()", false), NULL, 0, 1, 2);
  OK(tally_mpi_allreduce(result, TALLY_OK, half, &error));
  int64_t n = 0;
  OK(tally_result_integer(result, "n", &n, &error));
  CHECK(n == (int64_t)COLUMNS * ((nranks + 1 - rank % 2) / 2));
  MPI_Comm_free(&half);
}

static void any_plan_takes_three_collectives(void) {
  const char *texts[] = {"n = count()", everything, grouped};
  for (int i = 0; i < 3; i++) {
    tally_result *result = reduce_share(plan_of(texts[i], i == 1), tables[i]);
    const int before = collectives;
    OK(allreduce(result, true, &error));
    CHECK(collectives - before == 3);
  }
}

/* Each rank's own sum fits 64 bits. The last rank's result has been read back from bytes. */
static void integer_sums_carry_across_ranks(void) {
  const tally_plan *plan = plan_of("s = sum(if(index(1) == 0, 1 << 62, 0))", false);
  tally_result *result = reduce_rows(plan, NULL, 0, 1, 2);
  if (rank == nranks - 1) {
    const packed bytes = pack(result);
    OK(tally_result_unpack(result, bytes.bytes, bytes.size, &error));
  }
  OK(allreduce(result, true, &error));
  int64_t high = 0;
  uint64_t low = 0;
  OK(tally_result_wide(result, "s", &high, &low, &error));
  CHECK(high == nranks / 4 && low == (uint64_t)nranks << 62);
  same_on_all_ranks(result);
}

void test_merges(void) {
  RUN(all_ranks_get_the_whole);
  RUN(exact_mode_has_the_serial_bits);
  RUN(only_the_root_changes);
  RUN(ranks_without_data_take_part);
  RUN(the_lowest_rank_wins_a_full_tie);
  RUN(requests_overlap_and_are_reused);
  RUN(a_part_of_the_ranks_merges_alone);
  RUN(any_plan_takes_three_collectives);
  RUN(integer_sums_carry_across_ranks);
}
