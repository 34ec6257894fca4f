/* Moving data between the host and a device: copies, and a reduction that streams host data. */
#include "harness/setup.h"

#include <inttypes.h>
#include <string.h>

typedef struct transfer {
  void *to;
  const void *from;
  int64_t bytes;
} transfer;

static tally_status copy_in(tally_context *context, void *state, tally_error *error) {
  const transfer *self = state;
  return tally_copy_in(context, self->to, self->from, self->bytes, error);
}

static tally_status copy_out(tally_context *context, void *state, tally_error *error) {
  const transfer *self = state;
  return tally_copy_out(context, self->to, self->from, self->bytes, error);
}

static void enter_stream(bench_trial *trial, bench_array *x, bench_array *total) {
  const tally_schema schema = bench_schema(trial, BENCH_LIST(x));
  const tally_plan *plan = bench_plan_for(trial, &schema, "total = sum(x)", NULL);
  tally_blocks *blocks = bench_blocks_in(trial, &schema, TALLY_HOST);
  bench_add_block(trial, blocks, (tally_block){{x->count}, .views = &(tally_view){x->host}});
  bench_enter_reduction(trial, (bench_reduction){"tally-stream", .outputs = BENCH_LIST(total),
                                                 .plan = plan, .blocks = blocks});
}

static void setup(bench_trial *trial, const bench_case *spec) {
  bench_array *x = bench_input(trial, "x", TALLY_F64, spec->shape);
  bench_array *there = bench_output(trial, "there", TALLY_F64, spec->shape);
  bench_array *back = bench_host_output(trial, "back", TALLY_F64, spec->shape);
  bench_array *total = bench_host_output(trial, "total", TALLY_F64, BENCH_SHAPE(1));
  const int64_t bytes = x->count * (int64_t)sizeof(double);
  bench_fill(trial, x, 0, 1);
  memcpy(there->host, x->host, (size_t)bytes);
  memcpy(back->host, x->host, (size_t)bytes);
  there->tolerance = back->tolerance = 0;
  for (int64_t i = 0; i < x->count; i++) *(double *)total->host += bench_get(x, i);

  const transfer in = {there->data, x->host, bytes}, out = {back->data, x->data, bytes};
  bench_enter(trial,
              (bench_call){"tally-in", NULL, copy_in, BENCH_KEEP(trial, in), BENCH_LIST(there)});
  bench_enter(trial,
              (bench_call){"tally-out", NULL, copy_out, BENCH_KEEP(trial, out), BENCH_LIST(back)});
  enter_stream(trial, x, total);
  bench_count(trial, x->count, bytes);
}

BENCH_REGISTER {
  for (int64_t count = 1; count <= 1 << 24; count *= 256)
    bench_add((bench_case){.setup = setup, .shape = {count}, .placement = BENCH_DEVICE},
              "transfer/%" PRId64, count);
}
