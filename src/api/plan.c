/* The public life of a plan. Compilation runs text -> syntax -> graph -> plan. */
#include "plan/plan.h"

#include "api/schema.h"
#include "base/error.h"
#include "language/bind.h"
#include "language/overflow/guard.h"
#include "language/revisions.h"
#include "language/signature.h"
#include "language/totals.h"

#include <fenv.h>
#include <stdlib.h>
#include <string.h>

static tally_outputs select_outputs(tally_compiler *compiler, tally_outputs all,
                                    const tally_plan_options *options, bool *reordered) {
  if (!options->noutputs) return all;
  tally_names names;
  if (!tally_names_init(&names, all.count, &compiler->arena)) tally_compiler_check(compiler, NULL);
  for (int32_t o = 0; o < all.count; o++)
    tally_names_add(&names, tally_text_of(all.list[o].name), o);

  bool *wanted = TALLY_SCRATCH(compiler, bool, all.count);
  for (int32_t i = 0, found = TALLY_NONE; i < options->noutputs; i++) {
    const int32_t previous = found;
    if (tally_find_output(&names, options->outputs[i], &found, &compiler->failure))
      longjmp(compiler->exit, 1);
    wanted[found] = true;
    *reordered |= found <= previous;
  }
  tally_outputs selected = all;
  selected.count = 0;
  for (int32_t o = 0; o < all.count; o++)
    if (wanted[o]) selected.list[selected.count++] = all.list[o];
  return selected;
}

static tally_outputs bind_outputs(tally_graph *graph, const tally_syntax *syntax,
                                  const tally_plan_options *options, tally_plan *plan) {
  const tally_outputs outputs = tally_bind(graph, syntax);
  tally_describe_integers(graph, outputs);
  return select_outputs(graph->compiler, outputs, options, &plan->reordered);
}

/* Lets `plan` open results that were packed in format 1 from an earlier `text` of a preset. It
 * compiles that text into `earlier`, takes its signature, and marks the accumulators that it lacks.
 * `renumbered` gives the number in `plan` of each of the graph's first `count` nodes. */
static void accept_earlier_text(tally_graph *graph, const char *text,
                                const tally_plan_options *options, const int32_t *renumbered,
                                int32_t count, tally_plan *earlier, tally_plan *plan) {
  const tally_syntax syntax = tally_parse(graph->compiler, text);
  graph->extends = false;
  earlier->drop_keys = plan->drop_keys;
  const int32_t *in_earlier =
      tally_assemble(graph, bind_outputs(graph, &syntax, options, earlier), earlier);
  tally_sign_plan(earlier, &syntax, graph->schema);
  plan->format_1_signature = earlier->format_1_signature;
  for (int32_t n = 0; n < count; n++)
    if (graph->nodes[n].op == TALLY_OP_ACCUMULATOR && renumbered[n] != TALLY_NONE)
      plan->accumulators[renumbered[n]].from_revision = in_earlier[n] == TALLY_NONE;
}

/* On failure, the reason is in the compiler. The caller frees the arena of `earlier`. */
static __attribute__((noinline)) bool compile(tally_compiler *compiler,
                                              const tally_schema *declared, const char *text,
                                              const tally_plan_options *options,
                                              tally_plan *earlier, tally_plan *plan) {
  if (setjmp(compiler->exit)) return false;
  tally_schema schema;
  if (tally_schema_copy(declared, &compiler->arena, &schema, &compiler->failure)) return false;
  const tally_syntax syntax = tally_parse(compiler, text);
  tally_graph graph = {.compiler = compiler,
                       .schema = &schema,
                       .exact = options->exact,
                       .elementwise = options->elementwise};
  plan->drop_keys = options->drop_keys;
  const tally_outputs outputs = bind_outputs(&graph, &syntax, options, plan);
  /* Binding again only adds nodes, so an extended state starts with the plain one. */
  graph.extends = graph.has_totals;
  const tally_outputs extended =
      graph.extends ? bind_outputs(&graph, &syntax, options, plan) : outputs;
  const int32_t count = graph.count;
  const int32_t *renumbered = tally_assemble(&graph, outputs, plan);
  tally_guard_create(&graph, &outputs, renumbered, plan);
  if (graph.extends) tally_totals_create(&graph, &extended, plan);
  tally_sign_plan(plan, &syntax, &schema);
  const char *earlier_text = tally_text_of_format_1(compiler, text);
  if (earlier_text)
    accept_earlier_text(&graph, earlier_text, options, renumbered, count, earlier, plan);
  return true;
}

static tally_status check_options(const tally_plan_options *options, tally_error *error) {
  TALLY_TRY(tally_check_not_negative(options->noutputs, "noutputs", error));
  if (options->noutputs && !options->outputs)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "`outputs` is NULL, with `noutputs` %d",
                      options->noutputs);
  return tally_check_reserved(options->reserved, sizeof options->reserved, "the plan's options",
                              error);
}

tally_status tally_plan_create(const tally_schema *schema, const char *text,
                               const tally_plan_options *options, tally_plan **plan,
                               tally_error *error) {
  static const tally_plan_options defaults = {0};
  TALLY_REQUIRE(schema, error);
  TALLY_REQUIRE(text, error);
  TALLY_REQUIRE(plan, error);
  if (!options) options = &defaults;
  TALLY_TRY(check_options(options, error));
  if (strnlen(text, TALLY_MAX_TEXT + 1) > TALLY_MAX_TEXT)
    return TALLY_FAIL(error, TALLY_ERROR_LIMIT,
                      "the plan's text is longer than the limit of 1 MiB (%d bytes)",
                      TALLY_MAX_TEXT);
  tally_plan *made = calloc(1, sizeof *made);
  if (!made) return TALLY_OUT_OF_MEMORY(error, "the plan");

  /* The whole environment, unlike in fpstate.h: strtod follows the x87 rounding mode. */
  fenv_t callers;
  fegetenv(&callers);
  fesetenv(FE_DFL_ENV);
  tally_compiler compiler = {0};
  tally_plan earlier = {0};
  const bool compiled = compile(&compiler, schema, text, options, &earlier, made);
  fesetenv(&callers);

  tally_arena_free(&compiler.arena);
  tally_arena_free(&earlier.arena);
  if (!compiled) {
    tally_plan_destroy(made);
    if (error) *error = compiler.failure;
    return compiler.failure.status;
  }
  *plan = made;
  return TALLY_OK;
}

void tally_plan_destroy(tally_plan *plan) {
  if (!plan) return;
  tally_guard_free(plan->guard);
  tally_totals_free(plan->totals);
  tally_arena_free(&plan->arena);
  free(plan);
}

int32_t tally_plan_output_count(const tally_plan *plan) { return plan ? plan->noutputs : 0; }

tally_status tally_plan_output(const tally_plan *plan, int32_t number, tally_output *output,
                               tally_error *error) {
  TALLY_REQUIRE(plan, error);
  TALLY_REQUIRE(output, error);
  if (number < 0 || number >= plan->noutputs)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "there is no output %d: the plan has %d", number,
                      plan->noutputs);
  const tally_named_output *own = &plan->outputs[number];
  *output = (tally_output){.name = own->name,
                           .kind = own->kind,
                           .optional = own->optional,
                           .is_unsigned = own->is_unsigned};
  return TALLY_OK;
}

tally_status tally_find_output(const tally_names *outputs, const char *name, int32_t *number,
                               tally_error *error) {
  if (!name) return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "the name of an output is NULL");
  const tally_text wanted = tally_text_of(name);
  *number = tally_names_find(outputs, wanted);
  if (*number >= 0) return TALLY_OK;
  tally_nearest nearest = {.wanted = wanted};
  tally_nearest_search(&nearest, outputs);
  return TALLY_FAIL(
      error, TALLY_ERROR_ARGUMENT, "the plan has no output '%.*s'; %s", TALLY_SHOW(wanted),
      tally_nearest_advice(&nearest, "an output depends on a reduction, unless the plan is "
                                     "elementwise, and its name does not start with _")
          .text);
}
