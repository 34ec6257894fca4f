/* What is paid once: compiling a plan, and the first call of a context and of a process. */
#include "cases/latency.h"

#include "cases/workloads.h"
#include "harness/process.h"
#include "harness/setup.h"

#include <omp.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct compiler {
  const tally_schema *schema;
  const char *text;
  int64_t *outputs;
} compiler;

static tally_status compile(tally_context *context, void *state, tally_error *error) {
  (void)context;
  const compiler *self = state;
  tally_plan *plan = NULL;
  const tally_status status = tally_plan_create(self->schema, self->text, NULL, &plan, error);
  *self->outputs = tally_plan_output_count(plan);
  tally_plan_destroy(plan);
  return status;
}

static void setup_compile(bench_trial *trial, const bench_case *spec) {
  const bench_workload *workload = spec->user;
  bench_array *outputs = bench_host_output(trial, "outputs", TALLY_I64, BENCH_SHAPE(1));
  compiler self = {&workload->schema, workload->text, outputs->data};
  if (workload->preset)
    bench_must(trial, tally_preset(workload->preset, &self.text, bench_error(trial)));
  bench_set(outputs, 0, (double)spec->option);
  bench_enter(trial, (bench_call){"tally", .run = compile, .state = BENCH_KEEP(trial, self)});
  bench_count(trial, spec->option, 0);
}

/* Enough for a call to start its threads. */
enum { FIRST_ELEMENTS = 1 << 17, NO_TARGET = 77 };

typedef struct first_call {
  double seconds; /* to make the objects and to call, but not to make the data */
  bool right;
} first_call;

static tally_status reduce_once(tally_context *context, const void *x, tally_memory memory,
                                double *total, tally_error *error) {
  static const tally_column column = {"x"};
  const tally_schema schema = {.columns = &column, .ncolumns = 1};
  const tally_block block = {.extent = {FIRST_ELEMENTS}, .views = &(tally_view){x}};
  tally_plan *plan = NULL;
  tally_blocks *blocks = NULL;
  tally_result *result = NULL;
  const bool failed = tally_plan_create(&schema, "total = sum(x)", NULL, &plan, error) ||
                      tally_blocks_create(&schema, memory, &blocks, error) ||
                      tally_blocks_add(blocks, &block, 1, error) ||
                      tally_result_create(plan, &result, error) ||
                      tally_reduce(context, blocks, NULL, result, error) ||
                      tally_result_real(result, "total", total, error);
  tally_result_destroy(result);
  tally_blocks_destroy(blocks);
  tally_plan_destroy(plan);
  return failed ? error->status : TALLY_OK;
}

/* The data is on the host, as it is before a program has a context. Its sum is exact. */
static tally_status call_first(const char *target, int threads, first_call *call,
                               tally_error *error) {
  static double x[FIRST_ELEMENTS];
  double expected = 0, total = -1;
  for (int i = 0; i < FIRST_ELEMENTS; i++)
    expected += x[i] = (double)(bench_random_bits(0, i) >> 44);
  const tally_context_options options = {.threads = threads};
  tally_context *context = NULL;
  const double start = omp_get_wtime();
  tally_status status = tally_context_create(target, &options, &context, error);
  if (!status) status = reduce_once(context, x, TALLY_HOST, &total, error);
  *call = (first_call){omp_get_wtime() - start, total == expected};
  tally_context_destroy(context);
  return status;
}

int bench_first_call(const char *target, const char *threads) {
  first_call call;
  tally_error error;
  const tally_status status = call_first(target, (int)strtol(threads, NULL, 10), &call, &error);
  if (status) return status == TALLY_ERROR_TARGET ? NO_TARGET : EXIT_FAILURE;
  return write(STDIN_FILENO, &call, sizeof call) == sizeof call ? EXIT_SUCCESS : EXIT_FAILURE;
}

typedef struct starter {
  bench_trial *trial;
  char *arguments[5]; /* NULL at first for a call in this process */
  char program[PATH_MAX];
} starter;

/* Returns the child's exit status. */
static int call_in_child(const starter *self, first_call *call) {
  pid_t id;
  int status = 0;
  const int channel = bench_spawn(self->arguments, &id);
  if (channel < 0) return EXIT_FAILURE;
  const bool answered = read(channel, call, sizeof *call) == sizeof *call;
  close(channel);
  waitpid(id, &status, 0);
  return answered ? EXIT_SUCCESS : WEXITSTATUS(status) == NO_TARGET ? NO_TARGET : EXIT_FAILURE;
}

static bench_problem time_first_calls(void *state, int64_t calls, double *seconds) {
  const starter *self = state;
  bench_trial *trial = self->trial;
  *seconds = 0;
  for (int64_t i = 0; i < calls; i++) {
    first_call call;
    if (!self->arguments[0]) {
      if (call_first(trial->settings.target, trial->settings.threads, &call, &trial->error))
        return trial->error.message;
    } else if (call_in_child(self, &call)) {
      return "the new process failed";
    }
    if (!call.right) return "the sum is wrong";
    *seconds += call.seconds / (double)calls;
  }
  return NULL;
}

static bench_problem check_first_call(void *state, double *answers) {
  return time_first_calls(state, 1, answers);
}

static void setup_first_call(bench_trial *trial, const bench_case *spec) {
  starter *self = bench_scratch(trial, sizeof *self);
  self->trial = trial;
  if (spec->option) {
    first_call call;
    bench_find_file(self->program, "tally-bench");
    self->arguments[0] = self->program;
    self->arguments[1] = BENCH_FIRST_CALL;
    self->arguments[2] = (char *)trial->settings.target;
    self->arguments[3] = (char *)bench_format(trial, "%d", trial->settings.threads);
    if (call_in_child(self, &call) == NO_TARGET)
      bench_skip(trial, "the device admits one process at a time");
  }
  bench_trial_enter(trial, &(bench_entry){"tally", NULL, check_first_call, self,
                                          .time = time_first_calls, .no_answers = true});
  bench_count(trial, FIRST_ELEMENTS, 0);
}

BENCH_REGISTER {
  const bench_case cases[] = {
      {"latency/compile/sum", .setup = setup_compile, .user = &bench_sum, .option = 1,
       .threads = 1},
      {"latency/compile/cfl", .setup = setup_compile, .user = &bench_cfl, .option = 2,
       .threads = 1},
      {"latency/compile/beam46", .setup = setup_compile, .user = &bench_beam46, .option = 68,
       .threads = 1},
      {"latency/first-call/context", .setup = setup_first_call, .placement = BENCH_ANYWHERE},
      {"latency/first-call/process", .setup = setup_first_call, .option = 1,
       .placement = BENCH_ANYWHERE},
      {"latency/sum100", &bench_sum, .size = 100, .rivals = BENCH_EMPTY_REGION,
       .goals = {{"empty-region", BENCH_TIME_AT_MOST, 1}}},
      {"latency/sum100", &bench_sum, .size = 100, .placement = BENCH_DEVICE,
       .rivals = BENCH_OWN_RIVALS},
      {"latency/beam100", &bench_beam46, .size = 100, .placement = BENCH_ANYWHERE,
       .rivals = BENCH_OWN_RIVALS}};
  bench_add_table(cases, BENCH_COUNT(cases));
}
