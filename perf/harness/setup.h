/* Everything that a case's `setup` needs. README.md has an example.
 *
 * A setup makes and fills its inputs, writes the right answers into its outputs' `host`, and then
 * enters contenders, Tally first. None of these functions returns if it fails, and the trial owns
 * whatever they return. */
#ifndef BENCH_SETUP_H
#define BENCH_SETUP_H

#include "harness/case.h"
#include "harness/random.h"

#define BENCH_SHAPE(...) ((const int64_t[TALLY_MAX_DIMS]){__VA_ARGS__})
#define BENCH_LIST(...) ((bench_array *const[]){__VA_ARGS__, NULL})

/* ---- Arrays ---------------------------------------------------------------------------------- */

/* `shape` has TALLY_MAX_DIMS entries, and ends at the first 0. `host` starts as zeros. Inputs reach
 * a device after the setup. Outputs are poisoned before each check, and compared in full. */
bench_array *bench_input(bench_trial *trial, const char *name, tally_type type,
                         const int64_t *shape);
bench_array *bench_output(bench_trial *trial, const char *name, tally_type type,
                          const int64_t *shape);
/* An output that is in host memory on every target, such as a count. */
bench_array *bench_host_output(bench_trial *trial, const char *name, tally_type type,
                               const int64_t *shape);

/* Fills `host` uniformly from [low, high). Integers are rounded down. */
void bench_fill(bench_trial *trial, bench_array *array, double low, double high);

/* An element of `host`, converted. */
double bench_get(const bench_array *array, int64_t index);
void bench_set(bench_array *array, int64_t index, double value);

/* ---- Contenders ------------------------------------------------------------------------------ */

/* In each of these, `outputs` is a BENCH_LIST of the arrays that the contender writes, or NULL for
 * all of the case's, and `tolerance` loosens theirs. Of contenders that share a name, the fastest
 * `variant` is reported. A name that starts with "tally" marks Tally's own. */

typedef struct bench_call {
  const char *name, *variant;
  tally_status (*run)(tally_context *context, void *state, tally_error *error);
  void *state; /* must outlive the setup: see BENCH_KEEP */
  bench_array *const *outputs;
  double tolerance;
} bench_call;
void bench_enter(bench_trial *trial, bench_call call);

/* tally_reduce_into, with one array for each output of the plan. */
typedef struct bench_reduction {
  const char *name, *variant;
  const char *text;
  tally_plan_options options;
  bench_array *const *inputs; /* the columns of one block */
  uint32_t keep;              /* a bit for each dimension that is kept */
  bench_array *const *outputs;

  /* For a case that makes its own blocks, these replace `text`, `options`, `inputs` and `keep`. */
  const tally_plan *plan;
  const tally_blocks *blocks;
  /* Each is NULL, or else must outlive the setup. */
  const tally_axes *axes;
  const tally_value *params;
} bench_reduction;
void bench_enter_reduction(bench_trial *trial, bench_reduction reduction);

/* For a case that has a workload too: the same call as its "tally", with other options. */
void bench_enter_workload(bench_trial *trial, const char *name, tally_plan_options options);

/* Python code, in which the arrays are variables. It writes into an output, or binds the output's
 * name to a result of as many elements. The name is the library's, and may go on after a dash:
 * "numpy" (np), "scipy", "numba" and "boost_histogram" (bh) run on one CPU thread, "numexpr" (ne)
 * on any number, and "torch", whose variables are tensors, on a device. One that is not installed
 * is left out. */
typedef struct bench_python {
  const char *name, *variant;
  const char *statement;
  const char *before; /* optional, and untimed */
  bench_array *const *outputs;
  double tolerance;
} bench_python;
void bench_enter_python(bench_trial *trial, bench_python python);

/* "floor": plain SIMD loops that read and write these arrays; on a device, "copy". Either list may
 * be NULL. Their bytes are the ones that GB/s counts, which are otherwise those of all arrays. */
void bench_enter_floor_of(bench_trial *trial, bench_array *const *reads,
                          bench_array *const *writes);

/* ---- For calls of your own ------------------------------------------------------------------- */

/* A plan whose columns are the arrays, and one block with their `data` and `strides` and the first
 * one's `extent`. For another view of an array, pass a changed copy. `options` may be NULL. */
tally_plan *bench_plan(bench_trial *trial, bench_array *const *columns, const char *text,
                       const tally_plan_options *options);
tally_blocks *bench_blocks(bench_trial *trial, bench_array *const *columns);
/* Its schema, and an empty list, for a case with many blocks or with parameters. */
tally_schema bench_schema(bench_trial *trial, bench_array *const *columns);
tally_plan *bench_plan_for(bench_trial *trial, const tally_schema *schema, const char *text,
                           const tally_plan_options *options);
tally_blocks *bench_blocks_for(bench_trial *trial, const tally_schema *schema);
tally_blocks *bench_blocks_in(bench_trial *trial, const tally_schema *schema, tally_memory memory);
void bench_add_block(bench_trial *trial, tally_blocks *blocks, tally_block block);
tally_result *bench_result(bench_trial *trial, const tally_plan *plan);
tally_array bench_destination(const bench_array *output);

/* What every step takes: an elementwise plan, the block that it reads, and any that it writes. */
typedef struct bench_step {
  const tally_plan *plan;
  const tally_blocks *from, *to;
} bench_step;
bench_step bench_step_of(bench_trial *trial, const char *text, bench_array *const *from,
                         bench_array *to);

/* `strategy` is NULL, or replaces TALLY_STRATEGY for this context. */
tally_context *bench_new_context(bench_trial *trial, int threads, const char *strategy);
tally_memory bench_memory(const bench_trial *trial); /* where `data` is */
int bench_threads(const bench_trial *trial);

/* Fails the trial unless a call succeeded: bench_must(trial, tally_x(..., bench_error(trial))). */
void bench_must(bench_trial *trial, tally_status status);
tally_error *bench_error(bench_trial *trial);
_Noreturn void bench_fail(bench_trial *trial, bench_problem problem);
_Noreturn void bench_skip(bench_trial *trial, const char *reason);

/* Counts memory other than arrays against the limit. */
void bench_reserve(bench_trial *trial, int64_t bytes);
/* Sets the elements and the bytes of one call, where the shape and the arrays do not give them. */
void bench_count(bench_trial *trial, int64_t elements, int64_t bytes);

/* Zeroed memory, a copy of a variable, a formatted string, and anything else to destroy. */
void *bench_scratch(bench_trial *trial, int64_t bytes);
void *bench_keep(bench_trial *trial, const void *value, int64_t bytes);
#define BENCH_KEEP(trial, variable) bench_keep(trial, &(variable), sizeof(variable))
__attribute__((format(printf, 2, 3))) const char *bench_format(bench_trial *trial,
                                                               const char *format, ...);
void *bench_own(bench_trial *trial, void *object, void (*destroy)(void *object));

#endif
