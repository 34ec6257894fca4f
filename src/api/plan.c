/* The public life of a plan. Compilation runs text -> syntax -> graph -> plan. */
#include "plan/plan.h"

#include "api/schema.h"
#include "api/text.h"
#include "base/error.h"
#include "language/bind.h"
#include "language/compound/parts.h"
#include "language/labels.h"
#include "language/overflow/guard.h"
#include "language/revisions.h"
#include "language/signature.h"
#include "language/totals.h"
#include "layout/schema.h"
#include "planner/staging.h"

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

/* What is being compiled. It lives outside the function that calls setjmp. */
typedef struct compilation {
  tally_compiler compiler;
  const tally_plan_options *options;
  const char *text;
  tally_schema schema;
  tally_syntax syntax;
  tally_plan earlier; /* see accept_earlier_text */
} compilation;

static tally_graph start_graph(compilation *c) {
  return (tally_graph){.compiler = &c->compiler,
                       .schema = &c->schema,
                       .layout = tally_schema_layout(&c->schema),
                       .exact = c->options->exact,
                       .elementwise = c->options->elementwise};
}

static void compile_ordinary(compilation *c, tally_plan *plan) {
  tally_graph graph = start_graph(c);
  const tally_outputs outputs = bind_outputs(&graph, &c->syntax, c->options, plan);
  /* Binding again only adds nodes, so an extended state starts with the plain one. */
  graph.extends = graph.has_totals;
  const tally_outputs extended =
      graph.extends ? bind_outputs(&graph, &c->syntax, c->options, plan) : outputs;
  const int32_t count = graph.count;
  const int32_t *renumbered = tally_assemble(&graph, outputs, plan);
  tally_guard_create(&graph, &outputs, renumbered, plan);
  if (graph.extends) tally_totals_create(&graph, &extended, plan);
  tally_sign_plan(plan, &c->syntax, &c->schema);
  tally_label_states(&c->compiler, plan, &c->schema);
  const char *earlier_text = tally_text_of_format_1(&c->compiler, c->text);
  if (earlier_text)
    accept_earlier_text(&graph, earlier_text, c->options, renumbered, count, &c->earlier, plan);
}

/* An elementwise plan stays an ordinary one, and gets a compound plan for its reductions. Returns
 * whether kept axes need a plan of their own. */
static bool compile_compound(compilation *c, bool along_axes, tally_plan *plan) {
  tally_graph graph = start_graph(c);
  tally_staging_start(&graph, along_axes);
  const tally_outputs outputs = bind_outputs(&graph, &c->syntax, c->options, plan);
  if (graph.elementwise) {
    plan->reductions = TALLY_KEEP(&c->compiler, plan, tally_plan, 1);
    tally_assemble_compound(&graph, outputs, plan->reductions);
    tally_guard_create(&graph, &outputs, tally_assemble(&graph, outputs, plan), plan);
    return false;
  }
  tally_assemble_compound(&graph, outputs, plan);
  tally_sign_plan(plan, &c->syntax, &c->schema);
  tally_label_states(&c->compiler, plan, &c->schema);
  return tally_is_staged(plan);
}

/* On failure, the reason is in the compiler. */
static __attribute__((noinline)) bool compile(compilation *c, const tally_schema *declared,
                                              tally_plan *plan) {
  tally_compiler *compiler = &c->compiler;
  plan->drop_keys = c->options->drop_keys;
  if (!setjmp(compiler->exit)) {
    if (tally_schema_copy(declared, &compiler->arena, &c->schema, &compiler->failure)) return false;
    c->syntax = tally_parse(compiler, c->text);
    compile_ordinary(c, plan);
    return true;
  }
  if (!compiler->needs_compound) return false;
  compiler->needs_compound = false;
  if (!compile_compound(c, false, plan)) return true;
  plan->compound->along_axes = TALLY_KEEP(compiler, plan, tally_plan, 1);
  plan->compound->along_axes->drop_keys = plan->drop_keys;
  compile_compound(c, true, plan->compound->along_axes);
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
  TALLY_TRY(tally_check_text_length(text, error));
  tally_plan *made = calloc(1, sizeof *made);
  if (!made) return TALLY_OUT_OF_MEMORY(error, "the plan");

  /* The whole environment, unlike in fpstate.h: strtod follows the x87 rounding mode. */
  fenv_t callers;
  fegetenv(&callers);
  fesetenv(FE_DFL_ENV);
  compilation c = {.options = options, .text = text};
  const bool compiled = compile(&c, schema, made);
  fesetenv(&callers);

  tally_arena_free(&c.compiler.arena);
  tally_arena_free(&c.earlier.arena);
  if (!compiled) {
    tally_plan_destroy(made);
    if (error) *error = c.compiler.failure;
    return c.compiler.failure.status;
  }
  *plan = made;
  return TALLY_OK;
}

static void free_contents(tally_plan *plan) {
  if (!plan) return;
  if (plan->compound) tally_parts_free(plan->compound);
  tally_guard_free(plan->guard);
  tally_totals_free(plan->totals);
  tally_arena_free(&plan->arena);
}

void tally_plan_destroy(tally_plan *plan) {
  if (!plan) return;
  free_contents(plan->compound ? plan->compound->along_axes : plan->reductions);
  free_contents(plan);
  free(plan);
}

int32_t tally_plan_stages(const tally_plan *plan) {
  if (plan && plan->reductions) return plan->reductions->compound->nstages + 1;
  return plan && plan->compound ? plan->compound->nstages : plan != NULL;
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
