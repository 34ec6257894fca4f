/* Searches and compaction. The condition is a mask of bytes, or else that x is below a bound. */
#include "harness/setup.h"

enum { BY_MASK, BY_VALUE };

typedef struct selection {
  bench_step step;
  bench_array *out;
  int64_t *count;
} selection;

static tally_status find_first(tally_context *context, void *state, tally_error *error) {
  const selection *self = state;
  tally_position position = {0};
  const tally_status status =
      tally_find_first(context, self->step.plan, self->step.from, NULL, &position, error);
  *self->count = position.index[0];
  return status;
}

static tally_status find_all(tally_context *context, void *state, tally_error *error) {
  const selection *self = state;
  return tally_find_all(context, self->step.plan, self->step.from, NULL, self->out->data,
                        self->out->count, self->count, error);
}

static tally_status compact(tally_context *context, void *state, tally_error *error) {
  const selection *self = state;
  return tally_compact(context, self->step.plan, self->step.from, NULL, self->step.to, self->count,
                       error);
}

/* The column that the condition reads. It keeps a random half. */
static bench_array *make_tested(bench_trial *trial, const bench_case *spec) {
  return spec->option == BY_MASK ? bench_input(trial, "mask", TALLY_U8, spec->shape)
                                 : bench_input(trial, "x", spec->type, spec->shape);
}

static bool is_kept(const bench_case *spec, const bench_array *tested, int64_t i) {
  return (bench_get(tested, i) < 1) == (spec->option == BY_VALUE);
}

static const char *condition(const bench_case *spec) {
  return spec->option == BY_MASK ? "where mask" : "where x < 1";
}

/* `numpy` and `torch` are statements with a %s for the booleans. */
static void enter_rivals(bench_trial *trial, const bench_case *spec, bench_array *out,
                         const char *numpy, const char *torch) {
  const bool masked = spec->option == BY_MASK;
  const char *test = masked ? "flags" : "x < 1";
  bench_enter_python(trial,
                     (bench_python){"numpy", NULL, bench_format(trial, numpy, test),
                                    masked ? "flags = mask.view(bool)" : NULL, BENCH_LIST(out)});
  bench_enter_python(trial, (bench_python){"torch", NULL, bench_format(trial, torch, test),
                                           masked ? "flags = mask.bool()" : NULL, BENCH_LIST(out)});
}

/* Its find lies three quarters of the way. */
static void set_up_first(bench_trial *trial, const bench_case *spec) {
  bench_array *x = bench_input(trial, "x", spec->type, spec->shape);
  bench_array *first = bench_host_output(trial, "first", TALLY_I64, BENCH_SHAPE(1));
  bench_fill(trial, x, 2, 3);
  x->used = x->count / 4 * 3 + 1;
  bench_set(x, x->used - 1, 0);
  bench_set(first, 0, (double)(x->used - 1));
  const selection self = {bench_step_of(trial, condition(spec), BENCH_LIST(x), NULL),
                          .count = first->data};
  bench_enter(trial, (bench_call){"tally", .run = find_first, .state = BENCH_KEEP(trial, self)});
  bench_enter_floor_of(trial, BENCH_LIST(x), NULL);
  enter_rivals(trial, spec, first, "first = np.argmax(%s)", "first = (%s).byte().argmax().item()");
}

static void set_up_all(bench_trial *trial, const bench_case *spec) {
  bench_array *tested = make_tested(trial, spec);
  bench_array *out = bench_output(trial, "out", TALLY_I64, spec->shape);
  bench_array *count = bench_host_output(trial, "count", TALLY_I64, BENCH_SHAPE(1));
  bench_fill(trial, tested, 0, 2);
  out->used = 0;
  for (int64_t i = 0; i < tested->count; i++)
    if (is_kept(spec, tested, i)) bench_set(out, out->used++, (double)i);
  bench_set(count, 0, (double)out->used);
  const selection self = {bench_step_of(trial, condition(spec), BENCH_LIST(tested), NULL), out,
                          count->data};
  bench_enter(trial, (bench_call){"tally", .run = find_all, .state = BENCH_KEEP(trial, self)});
  bench_enter_floor_of(trial, BENCH_LIST(tested), BENCH_LIST(out));
  enter_rivals(trial, spec, out, "out = np.flatnonzero(%s)", "out = torch.nonzero(%s)");
}

static void set_up_compact(bench_trial *trial, const bench_case *spec) {
  bench_array *tested = make_tested(trial, spec);
  const bool masked = spec->option == BY_MASK;
  bench_array *x = masked ? bench_input(trial, "x", spec->type, spec->shape) : tested;
  bench_array *out = bench_output(trial, "out", spec->type, spec->shape);
  bench_array *count = bench_host_output(trial, "count", TALLY_I64, BENCH_SHAPE(1));
  bench_fill(trial, tested, 0, 2);
  if (masked) bench_fill(trial, x, 0, 1000);
  out->used = 0;
  out->tolerance = 0;
  for (int64_t i = 0; i < x->count; i++)
    if (is_kept(spec, tested, i)) bench_set(out, out->used++, bench_get(x, i));
  bench_set(count, 0, (double)out->used);

  bench_array *const *from = BENCH_LIST(x, masked ? tested : NULL);
  bench_array *target = BENCH_KEEP(trial, *out);
  target->name = x->name;
  const selection self = {bench_step_of(trial, condition(spec), from, target), out, count->data};
  bench_enter(trial, (bench_call){"tally", .run = compact, .state = BENCH_KEEP(trial, self)});
  bench_enter_floor_of(trial, from, BENCH_LIST(out));
  enter_rivals(trial, spec, out, "out = x[%s]", "out = x[%s]");
}

static void add(const char *name, void (*setup)(bench_trial *, const bench_case *), bool has_peer) {
  bench_case spec = {.setup = setup,
                     .type = TALLY_F32,
                     .shape = {512000},
                     .option = BY_VALUE,
                     .placement = BENCH_ANYWHERE};
  if (has_peer) spec.goals[0] = (bench_goal)BENCH_AS_FAST_AS_NUMPY;
  bench_add(spec, "steps/%s/512k/f32", name);
  spec.option = BY_MASK;
  spec.peers = has_peer ? name : NULL;
  if (has_peer) bench_add(spec, "steps/%s/512k/mask", name);
  spec.option = BY_VALUE;
  spec.type = TALLY_F64;
  spec.shape[0] = has_peer ? 12 << 20 : 1 << 24;
  spec.goals[0] = (bench_goal)BENCH_TWICE_THE_FLOOR;
  bench_add(spec, "steps/%s/%s/f64", name, has_peer ? "12M" : "16M");
}

BENCH_REGISTER {
  add("find-first", set_up_first, false);
  add("find-all", set_up_all, true);
  add("compact", set_up_compact, true);
}
