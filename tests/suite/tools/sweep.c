#include "sweep.h"

static const int64_t all_sizes[] = {1,    2,    3,    4,    5,    7,    8,     9,    15,   16,
                                    17,   31,   32,   33,   63,   64,   65,    127,  128,  129,
                                    255,  256,  257,  511,  512,  513,  1023,  1024, 1025, 2047,
                                    2048, 2049, 4095, 4096, 4097, 8193, 16385, 32769};
static const int64_t small_sizes[] = {1, 2, 31, 32, 33, 63, 64, 65, 255, 256, 257, 1024, 1025};

int64_t many_elements(void) { return test_scale(300007, 10007); }

static void check_size(tally_context *context, const char *columns, int64_t count, bool on_host,
                       void (*check)(test_table *table)) {
  const size_t mark = test_mark();
  test_table *table = test_table_create(context, columns, count);
  table->on_host = on_host;
  test_note("%" PRId64 " elements%s, up to %d threads", count, on_host ? " on the host" : "",
            test_info(context).threads);
  check(table);
  test_release(mark);
}

void sweep(const char *columns, void (*check)(test_table *table)) {
  const tally_context_options options[] = {
      {0}, {.threads = 1, .tile = 16}, {.threads = 3, .tile = 1000}};
  const int64_t *sizes = test_is_small() ? small_sizes : all_sizes;
  const int nsizes = test_is_small() ? COUNT_OF(small_sizes) : COUNT_OF(all_sizes);
  const int noptions = test_on_cpu() ? COUNT_OF(options) : 1;
  for (int o = 0; o < noptions; o++) {
    tally_context *context = test_context(&options[o]);
    for (int s = 0; s < nsizes; s++) check_size(context, columns, sizes[s], s % 5 == 4, check);
    if (o == noptions - 1) check_size(context, columns, many_elements(), false, check);
  }
}

void fill_reals(test_table *table, const char *column, double value) {
  double *values = test_column(table, column);
  for (int64_t i = 0; i < table->count; i++) values[i] = value;
}

void fill_normal(test_table *table, const char *column, test_random *random) {
  double *values = test_column(table, column);
  for (int64_t i = 0; i < table->count; i++) values[i] = test_random_normal(random);
}

tally_blocks *table_part(const test_table *table, int64_t begin, int64_t end) {
  return test_table_cut(table, (const int64_t[]){begin, end}, 1);
}

tally_kind output_kind(const tally_plan *plan, const char *name) {
  for (int32_t number = 0;; number++) {
    tally_output output = {0};
    ASSERT_OK(tally_plan_output(plan, number, &output, &error));
    if (strcmp(output.name, name) == 0) return output.kind;
  }
}
