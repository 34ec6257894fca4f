#include "keys/strategies.h"

#include <stdlib.h>

typedef struct setting {
  const char *strategy;
  tally_context_options options;
} setting;

/* A forced strategy takes all the threads, however few the elements. Each list ends in a NULL. */
static const setting on_cpu[] = {{""},
                                 {"blocks", {.threads = 3}},
                                 {"cached", {.threads = 3, .tile = 48}},
                                 {"private", {.threads = 2}},
                                 {"partitioned", {.threads = 3, .tile = 64}},
                                 {NULL}};
static const setting matrices_on_cpu[] = {{""},
                                          {"panels", {.threads = 3}},
                                          {"sorted", {.threads = 3}},
                                          {"cached", {.threads = 1}},
                                          {NULL}};
static const setting on_device[] = {{"", {.threads = 4}},
                                    {"copies,sorted,scattered", {.threads = 2}},
                                    {"global,copies", {.threads = 2}},
                                    {"global,one_copy,locked", {.threads = 2}},
                                    {NULL}};

static const char *last_forced = "";

const char *current_strategy(void) { return last_forced; }

tally_context *context_forced(const char *strategy, const tally_context_options *options) {
  last_forced = strategy;
  return test_context_forcing(strategy, options);
}

tally_context *small_machine(const char *strategy, int32_t threads) {
  if (!test_on_cpu()) cr_skip_test("these thresholds are the CPU's");
  setenv("HWLOC_SYNTHETIC", "l2:1(size=16384) l1d:1(size=8192) core:1 pu:1", 1);
  return context_forced(strategy, &(tally_context_options){.threads = threads});
}

/* A made-up machine is much quicker to survey. */
static void each_of(const setting *settings, void (*check)(tally_context *context)) {
  if (test_on_cpu())
    setenv("HWLOC_SYNTHETIC", "l2:2(size=524288) l1d:1(size=32768) core:1 pu:1", 0);
  for (int s = 0; settings[s].strategy; s++) {
    const size_t mark = test_mark();
    test_note("strategy '%s'", settings[s].strategy);
    check(context_forced(settings[s].strategy, &settings[s].options));
    test_release(mark);
  }
}

void each_strategy(void (*check)(tally_context *context)) {
  each_of(test_on_cpu() ? on_cpu : on_device, check);
}

void each_matrix_strategy(void (*check)(tally_context *context)) {
  each_of(test_on_cpu() ? matrices_on_cpu : on_device, check);
}

static void *read_table(tally_result *result, const char *name, tally_type type) {
  tally_table_info info;
  ASSERT_OK(tally_result_table(result, name, &info, &error));
  const tally_shape shape = info.shape;
  void *values = memset(test_array(shape.cells, 8), POISON, 8 * (size_t)shape.cells);
  ASSERT_OK(tally_result_read(result, name, &(tally_array){values, NULL, type}, &error));
  return values;
}

double *read_reals(tally_result *result, const char *name) {
  return read_table(result, name, TALLY_F64);
}

int64_t *read_integers(tally_result *result, const char *name) {
  return read_table(result, name, TALLY_I64);
}

void *poisoned(tally_context *context, int64_t bytes) {
  return test_upload(context, memset(test_array(bytes, 1), POISON, (size_t)bytes), bytes);
}

bool is_poison(const void *memory, int64_t bytes) {
  for (int64_t i = 0; i < bytes; i++)
    if (((const unsigned char *)memory)[i] != POISON) return false;
  return true;
}
