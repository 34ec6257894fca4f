/* Computes a plan's signature, by which a packed result recognises its plan. It is stored in
 * checkpoints, so every release must compute the same one. It is therefore made of what the user
 * wrote, and of the sizes of the states, and of nothing that a better planner or a new operation
 * would change. tests/suite/api/stored.c holds it to that. */
#include "language/signature.h"

#include "ops/columns.h"
#include "plan/compound.h"

static void add_spelling(tally_hash *hash, tally_text text, bool any_case) {
  tally_hash_add(hash, text.length);
  for (int32_t i = 0; i < text.length; i++) {
    const unsigned char c = (unsigned char)text.start[i];
    tally_hash_add(hash, any_case ? tally_lower(c) : c);
  }
}

/* Hashes one expression. Its operands are identified by how far before it they stand. */
static void add_expression(tally_hash *hash, const tally_expression *expression, int32_t own) {
  const tally_token *token = &expression->token;
  tally_hash_add(hash, expression->call ? -1 - expression->nargs : expression->nargs);
  if (expression->subscript) tally_hash_add(hash, '[');
  for (int i = 0; i < expression->nargs; i++) tally_hash_add(hash, own - expression->arg[i]);
  tally_hash_add(hash, expression->filter < 0 ? 0 : own - expression->filter);
  if (token->symbol) {
    add_spelling(hash, tally_text_of(token->symbol), false);
  } else if (token->kind == TALLY_TOKEN_NAME) {
    add_spelling(hash, token->text, expression->call);
  } else {
    tally_hash_add(hash, token->kind == TALLY_TOKEN_REAL   ? -1
                         : token->kind == TALLY_TOKEN_HUGE ? -2
                                                           : -3);
    tally_hash_add(hash, token->number.integer);
  }
}

/* Comments, spacing, spare parentheses and other spellings of one thing leave no trace. */
static void add_text(tally_hash *hash, const tally_syntax *syntax) {
  for (const tally_statement *s = syntax->statements; s < syntax->statements + syntax->nstatements;
       s++) {
    if (s->kind == TALLY_DEFINITION)
      add_spelling(hash, s->head.text, false);
    else
      tally_hash_add(hash, s->kind == TALLY_FILTER ? -1 : -2 - (s->key - s->first));
    if (s->group || s->opens) tally_hash_add(hash, (int64_t)s->group << 32 | s->opens);
    tally_hash_add(hash, s->last - s->first);
    for (int32_t e = s->first; e <= s->last; e++) add_expression(hash, &syntax->expressions[e], e);
  }
}

/* Hashes the columns that the plan reads, in a way that ignores their order. So a program may add
 * or reorder columns and still read its checkpoints. */
static void add_columns(tally_hash *hash, const tally_plan *plan) {
  uint64_t sum = 0;
  for (const tally_input *input = plan->inputs; input < plan->inputs + plan->ninputs; input++) {
    tally_hash one = {tally_type_is_real(input->declared.type)};
    tally_hash_text(&one, input->declared.name);
    sum += one.a;
  }
  tally_hash_add(hash, (int64_t)sum);
}

static tally_hash format_1_signature(const tally_plan *plan, const tally_syntax *syntax) {
  tally_hash hash = {0};
  add_text(&hash, syntax);
  add_columns(&hash, plan);
  tally_hash_add(&hash, plan->ndims);
  tally_hash_add(&hash, plan->exact);
  tally_hash_add(&hash, plan->drop_keys && plan->nkeys);
  for (int32_t o = 0; o < plan->noutputs; o++) {
    tally_hash_text(&hash, plan->outputs[o].name);
    tally_hash_add(&hash, plan->outputs[o].kind);
  }
  for (const tally_binding *b = plan->bindings; b < plan->bindings + plan->nbindings; b++) {
    tally_hash_text(&hash, b->declared.name);
    tally_hash_add(&hash, b->declared.type);
  }
  for (int32_t n = plan->first[TALLY_PER_BLOCK]; n < plan->first[TALLY_PER_ELEMENT]; n++)
    if (plan->nodes[n].op == TALLY_OP_BLOCK_PARAM) tally_hash_add(&hash, plan->nodes[n].real);
  for (int32_t a = 0; a < plan->naccumulators; a++) {
    const tally_form *form = &plan->accumulators[a].form;
    if (tally_counts_positive_weights(&plan->accumulators[a])) continue;
    tally_hash_add(&hash, 2 * tally_form_words(form) + form->real);
  }
  return hash;
}

static uint64_t unsigned_name(const char *name, tally_type type) {
  tally_hash hash = {0};
  tally_hash_text(&hash, name);
  return type == TALLY_U64 ? hash.a : 0;
}

/* A u64 has another order than an i64, so their states must not be merged. */
void tally_sign_plan(tally_plan *plan, const tally_syntax *syntax, const tally_schema *schema) {
  uint64_t names = 0;
  for (const tally_input *input = plan->inputs; input < plan->inputs + plan->ninputs; input++)
    names += unsigned_name(input->declared.name, input->declared.type);
  for (int32_t n = plan->first[TALLY_PER_BLOCK]; n < plan->first[TALLY_PER_ELEMENT]; n++) {
    if (plan->nodes[n].op != TALLY_OP_BLOCK_PARAM || plan->nodes[n].source >= schema->nblock_params)
      continue;
    const tally_param *param = &schema->block_params[plan->nodes[n].source];
    names += unsigned_name(param->name, param->type);
  }
  for (const tally_plan_array *array = plan->arrays; array < plan->arrays + plan->narrays; array++)
    names += unsigned_name(array->declared.name, tally_entry_type(array->declared.type));
  plan->signature = plan->format_1_signature = format_1_signature(plan, syntax);
  if (names) tally_hash_add(&plan->signature, (int64_t)names);
  for (int32_t p = 0; plan->compound && p < plan->compound->nparts; p++)
    tally_hash_add(&plan->signature, plan->compound->parts[p].plan.state_words);
  if (!plan->compound) return;
  tally_hash_add(&plan->signature, plan->drop_keys);
  plan->format_1_signature = (tally_hash){0}; /* that format has no such plans */
}
