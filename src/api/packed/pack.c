/* Writes a result in the format of format.h. */
#include "api/packed/format.h"
#include "base/error.h"
#include "base/fpstate.h"

#include <assert.h>
#include <inttypes.h>

static void put(unsigned char *bytes, int64_t word, uint64_t value) {
  value = htole64(value);
  memcpy(bytes + word * WORD_BYTES, &value, WORD_BYTES);
}

tally_hash tally_packed_checksum(const unsigned char *bytes, int64_t words) {
  tally_hash hash = {0};
  for (int64_t w = 0; w < words; w++) tally_hash_add(&hash, (int64_t)get(bytes, w));
  return hash;
}

uint64_t tally_packed_axes(const tally_result *result) {
  tally_grid axes = result->grid;
  axes.ndims = axes.naxes;
  return tally_grid_hash(&axes).a;
}

uint64_t tally_param_label(const tally_binding *binding) {
  tally_hash hash = {binding->declared.type};
  tally_hash_text(&hash, binding->declared.name);
  if (binding->word != TALLY_NONE) tally_hash_add(&hash, binding->word);
  return binding->in_outputs || binding->in_bounds ? hash.a | 1 : 0;
}

int64_t tally_packed_part_words(const tally_result *result, int32_t number) {
  const tally_part *part = tally_part_of(result, number);
  if (part->domain.over) return 0;
  return result->parts->list[number].cells * (part->search
                                                  ? QUANTILE_WORDS * part->search->count
                                                  : tally_extended(&part->plan)->state_words);
}

int64_t tally_packed_state_words(const tally_result *result) {
  int64_t words = result->grid.cells * tally_extended(result->plain)->state_words;
  for (int32_t p = 0; result->parts && p < result->plain->compound->nparts; p++)
    words += tally_packed_part_words(result, p);
  return words;
}

int64_t tally_result_packed_size(const tally_result *result) {
  if (!result) return 0;
  const int64_t lists = 2 * (int64_t)result->plain->nbindings + result->plain->segments.count;
  return (HEADER_WORDS + lists + tally_packed_state_words(result) + CHECKSUM_WORDS) * WORD_BYTES;
}

/* Writes the cells from `word` on, and returns the word after them. */
static __attribute__((noinline)) int64_t put_states(const tally_result *result,
                                                    unsigned char *bytes, int64_t word) {
  const tally_plan *plan = result->plan;
  for (int64_t c = 0; c < result->grid.cells; c++) {
    const tally_word *state = result->state + c * plan->state_words;
    for (int32_t w = 0; w < plan->state_words; w++) put(bytes, word++, state[w].integer);
    for (int32_t t = 0; plan->totals && t < plan->totals->count; t++) {
      const tally_total *total = &plan->totals->list[t];
      tally_word upper[TALLY_UPPER_LIMBS];
      tally_total_extend(total, state[total->low].integer, upper);
      for (int w = 0; w < TALLY_UPPER_LIMBS; w++) put(bytes, word++, upper[w].integer);
    }
  }
  return word;
}

static int64_t put_parts(const tally_result *result, unsigned char *bytes, int64_t word) {
  for (int32_t p = 0; p < result->plain->compound->nparts; p++) {
    const tally_part_result *own = &result->parts->list[p];
    const int64_t end = word + tally_packed_part_words(result, p);
    if (word < end && !tally_part_of(result, p)->search)
      word = put_states(own->result, bytes, word);
    for (const tally_quantile *q = own->quantiles; word < end; q++) {
      put(bytes, word++, q->value.integer);
      put(bytes, word++, q->found);
    }
  }
  return word;
}

tally_status tally_result_pack(const tally_result *result, void *bytes, int64_t size,
                               tally_error *error) {
  TALLY_REQUIRE(result, error);
  TALLY_REQUIRE(bytes, error);
  if (size < tally_result_packed_size(result))
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "the result needs %" PRId64 " bytes, and `size` is %" PRId64,
                      tally_result_packed_size(result), size);
  const tally_plan *plan = result->plain;
  put(bytes, MAGIC, get((const unsigned char *)TALLY_PACKED_MAGIC, 0));
  put(bytes, VERSION, FORMAT);
  put(bytes, SIGNATURE_A, plan->signature.a);
  put(bytes, SIGNATURE_B, plan->signature.b);
  put(bytes, SHAPE, tally_packed_axes(result));
  put(bytes, STARTED, result->started);
  put(bytes, LABEL_SET, plan->segments.set);
  put(bytes, NPARAMS, plan->nbindings);
  put(bytes, NSEGMENTS, plan->segments.count);
  int64_t word = HEADER_WORDS;
  for (int32_t b = 0; b < plan->nbindings; b++) put(bytes, word++, result->params[b].integer);
  for (int32_t b = 0; b < plan->nbindings; b++)
    put(bytes, word++, tally_param_label(&plan->bindings[b]));
  for (int32_t s = 0; s < plan->segments.count; s++) put(bytes, word++, plan->segments.labels[s]);
  const tally_fpstate callers = tally_fpstate_enter();
  word = result->parts ? put_parts(result, bytes, word) : put_states(result, bytes, word);
  tally_fpstate_leave(&callers);
  assert((word + CHECKSUM_WORDS) * WORD_BYTES == tally_result_packed_size(result));
  const tally_hash sum = tally_packed_checksum(bytes, word);
  put(bytes, word, sum.a);
  put(bytes, word + 1, sum.b);
  return TALLY_OK;
}
