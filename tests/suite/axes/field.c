#include "axes/field.h"

void field_create(field *f, test_random *random) {
  f->schema = test_schema(f->ndims, f->columns ? f->columns : "x w n:i64", NULL, "label:i64");
  f->count = element_count(f->ndims, f->extent);
  f->x = random_values(random, QUARTERS, TALLY_F64, f->count);
  f->w = random_values(random, QUARTER_WEIGHTS, TALLY_F64, f->count);
  f->n = random_values(random, QUARTERS, TALLY_I64, f->count);
}

dataset field_data(const field *f, tally_context *context, test_random *random) {
  dataset data = dataset_create(context, f->schema, f->on_host, f->count);
  dataset_box box = {.layout = f->layout, .values = {f->x, f->w, f->n}};
  memcpy(box.extent, f->extent, sizeof box.extent);
  memcpy(box.origin, f->origin, sizeof box.origin);
  memcpy(box.side, f->side, sizeof box.side);
  dataset_add(&data, &box, random);
  return data;
}

dataset random_field_data(field f, tally_context *context, test_random *random) {
  field_create(&f, random);
  return field_data(&f, context, random);
}

#define NORMS_TEXT                                                                                 \
  "total = sum(x); norm1 = sum(abs(x)); squares = sum(x^2); low = min(x); high = max(x)\n"         \
  "number = count()\n"
#define SUMS_TEXT "shifted = sum(x + 1); heavy = sum(x where w > 1); odd = sum(n * 3 where n & 1)\n"
#define EXTREMES_TEXT                                                                              \
  "least = min(x); most = max(x); top = max(n); first = argmin(x); peak = argmax(n)\n"
#define MOMENTS_TEXT "centre = mean(x); spread = var(x); together = cov(x, n, w)\n"

static const char *const texts[PLAN_KINDS] = {
    [PLAIN_SUMS] = "whole = sum(n); total = sum(x)",
    [ONE_SUM] = "total = sum(x)",
    [NORMS] = NORMS_TEXT,
    [SHIFTED_SUM] = "shifted = sum(x + 1)",
    [SUMS] = SUMS_TEXT,
    [ONE_POSITION] = "first = argmin(x)",
    [EXTREMES] = EXTREMES_TEXT,
    [COLUMNS] = EXTREMES_TEXT MOMENTS_TEXT,
    [EVERYTHING] =
        "whole = sum(n)\n" NORMS_TEXT SUMS_TEXT EXTREMES_TEXT MOMENTS_TEXT
        "cells = count(); some = any(n == 10); every = all(n > -10); bottom = min(n where w > 1)\n"
        "scale = prod(if(n > 8, 2, 1.0) * if(n < -8, -0.5, 1)); sign = prod(1 - 2 * (n & 1) where "
        "w)\n"
        "best = argmax(x where n > 5); there = at(best, w); label_there = at(best, label)\n"
        "picked = var(x, w where n > 0); average = total / cells\n"
        "marks = sum(index(0) * label + hi(0) - lo(0))"};

query field_query(const dataset *data, plan_kind kind, const char *kept) {
  return (query){data, texts[kind], .axes = kept_axes(data, kept), .as_reals = true};
}

table table_into(tally_context *context, const tally_plan *plan, const tally_blocks *blocks,
                 const tally_axes *axes) {
  const int64_t cells = element_count(axes->count, axes->extent);
  const int32_t noutputs = tally_plan_output_count(plan);
  const int64_t bytes = noutputs * cells * (int64_t)sizeof(double);
  double *on_target = test_upload(context, memset(test_array(bytes, 1), 0xf5, bytes), bytes);
  tally_array *arrays = test_array(noutputs, sizeof *arrays);
  for (int32_t k = 0; k < noutputs; k++) {
    tally_output output;
    ASSERT_OK(tally_plan_output(plan, k, &output, &error));
    arrays[k] = (tally_array){on_target + k * cells, .memory = test_info(context).memory,
                              .name = output.name};
  }
  ASSERT_OK(tally_reduce_into(context, plan, blocks, NULL, axes, arrays, &error));
  return (table){plan, cells, test_download(context, on_target, bytes)};
}

const double *table_output(const table *t, const char *name) {
  tally_output output;
  int32_t k = 0;
  do ASSERT_OK(tally_plan_output(t->plan, k++, &output, &error));
  while (strcmp(output.name, name) != 0);
  return t->values + (k - 1) * t->cells;
}

static const char *const cpu_strategies[] = {"",       "runs",  "along,split", "across",
                                             "folded", "split", "runs,split",  "cells,split"};
static const char *const device_strategies[] = {"",
                                                "by_line",
                                                "along_lines",
                                                "across_lines",
                                                "along_lines,cut_lines",
                                                "across_lines,cut_lines,joined",
                                                "by_line,joined"};

int strategy_count(void) {
  return test_on_cpu() ? COUNT_OF(cpu_strategies) : COUNT_OF(device_strategies);
}

const char *strategy_name(int number) {
  return (test_on_cpu() ? cpu_strategies : device_strategies)[number % strategy_count()];
}

tally_context *context_with_strategy(const char *strategy, int threads) {
  return test_context_forcing(strategy, &(tally_context_options){.threads = threads});
}
