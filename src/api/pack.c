/* A result as bytes. The format is a sequence of little-endian 64-bit words:
 *
 *   "TALLYRES", the format's version, the plan's signature (2 words), a hash of the table's shape,
 *   flags, one word for each call parameter that the plan uses, the state of each cell, and a
 *   checksum (2 words).
 *
 * Every later release must read these bytes. So a change to the hash, the signature or the layout
 * of a state needs a new version, and a migration from this one.
 *
 * A compound plan has the cells of each part of elements in turn, or for a search, each quantile's
 * value and whether it was found.
 *
 * A state is that of the extended plan of plan/totals.h, if there is one. Format 1 has plain
 * states. It lacks the counts of positive weights in exact plans, and what presets have gained. */
#include "api/compound/parts.h"
#include "base/error.h"
#include "base/fpstate.h"
#include "plan/totals.h"

#include <assert.h>
#include <endian.h>
#include <inttypes.h>
#include <string.h>

enum { FORMAT = 2 };
enum { MAGIC, VERSION, SIGNATURE_A, SIGNATURE_B, SHAPE, FLAGS, HEADER_WORDS };
/* The flags. STARTED: the result is not empty. HAS_BOUNDS: the parameters of bin() are recorded,
 * where older bytes have 0. */
enum { STARTED = 1, HAS_BOUNDS = 2 };
enum { CHECKSUM_WORDS = 2, QUANTILE_WORDS = 2, WORD_BYTES = 8 };

static const char magic[WORD_BYTES] = {'T', 'A', 'L', 'L', 'Y', 'R', 'E', 'S'};

static void put(unsigned char *bytes, int64_t word, uint64_t value) {
  value = htole64(value);
  memcpy(bytes + word * WORD_BYTES, &value, WORD_BYTES);
}

static uint64_t get(const unsigned char *bytes, int64_t word) {
  uint64_t value = 0;
  memcpy(&value, bytes + word * WORD_BYTES, WORD_BYTES);
  return le64toh(value);
}

static bool is_in_format_1(const tally_accumulator *accumulator) {
  return !accumulator->from_revision && !tally_counts_positive_weights(accumulator);
}

/* The words of one part of a compound result. */
static int64_t part_words(const tally_result *result, int32_t number) {
  const tally_part *part = tally_part_of(result, number);
  if (part->domain.over) return 0;
  return result->parts->list[number].cells * (part->search
                                                  ? QUANTILE_WORDS * part->search->count
                                                  : tally_extended(&part->plan)->state_words);
}

static int64_t body_words(const tally_result *result, uint64_t format) {
  const tally_plan *plan = format == 1 ? result->plain : tally_extended(result->plain);
  int64_t words = HEADER_WORDS + plan->nbindings + result->grid.cells * plan->state_words;
  for (int32_t a = 0; format == 1 && a < plan->naccumulators; a++)
    if (!is_in_format_1(&plan->accumulators[a]))
      words -= result->grid.cells * tally_form_words(&plan->accumulators[a].form);
  for (int32_t p = 0; result->parts && p < plan->compound->nparts; p++)
    words += part_words(result, p);
  return words;
}

static tally_hash checksum(const unsigned char *bytes, int64_t words) {
  tally_hash hash = {0};
  for (int64_t w = 0; w < words; w++) tally_hash_add(&hash, (int64_t)get(bytes, w));
  return hash;
}

static uint64_t flags_of(const tally_result *result) {
  if (!result->started) return 0;
  for (int32_t b = 0; b < result->plan->nbindings; b++)
    if (result->plan->bindings[b].in_bounds) return STARTED | HAS_BOUNDS;
  return STARTED;
}

int64_t tally_result_packed_size(const tally_result *result) {
  return result ? (body_words(result, FORMAT) + CHECKSUM_WORDS) * WORD_BYTES : 0;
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
    const int64_t end = word + part_words(result, p);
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
  memcpy(bytes, magic, sizeof magic);
  put(bytes, VERSION, FORMAT);
  put(bytes, SIGNATURE_A, plan->signature.a);
  put(bytes, SIGNATURE_B, plan->signature.b);
  put(bytes, SHAPE, tally_grid_hash(&result->grid).a);
  put(bytes, FLAGS, flags_of(result));
  int64_t word = HEADER_WORDS;
  for (int32_t b = 0; b < plan->nbindings; b++) put(bytes, word++, result->params[b].integer);
  const tally_fpstate callers = tally_fpstate_enter();
  word = result->parts ? put_parts(result, bytes, word) : put_states(result, bytes, word);
  tally_fpstate_leave(&callers);
  assert(word == body_words(result, FORMAT));
  const tally_hash sum = checksum(bytes, word);
  put(bytes, word, sum.a);
  put(bytes, word + 1, sum.b);
  return TALLY_OK;
}

static tally_status check(const tally_result *result, const unsigned char *bytes, int64_t size,
                          tally_error *error) {
  const uint64_t format = size >= (int64_t)HEADER_WORDS * WORD_BYTES ? get(bytes, VERSION) : FORMAT;
  const int64_t words = body_words(result, format);
  const int64_t needed = (words + CHECKSUM_WORDS) * WORD_BYTES;
  if (size >= WORD_BYTES && memcmp(bytes, magic, sizeof magic) != 0)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "the bytes are not a packed Tally result");
  if (size >= (int64_t)HEADER_WORDS * WORD_BYTES) {
    if (format < 1 || format > FORMAT)
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                        "the packed result has format %" PRIu64
                        ", and this Tally reads formats 1 to %d",
                        format, FORMAT);
    const tally_hash signature = {get(bytes, SIGNATURE_A), get(bytes, SIGNATURE_B)};
    if (!tally_hash_equal(signature, format == 1 ? result->plain->format_1_signature
                                                 : result->plain->signature))
      return TALLY_FAIL(error, TALLY_ERROR_MISMATCH,
                        "the packed result belongs to a different plan: its text, options or "
                        "selected outputs differ");
    if (get(bytes, SHAPE) != tally_grid_hash(&result->grid).a)
      return TALLY_FAIL(error, TALLY_ERROR_MISMATCH,
                        "the packed result has different axes, origins or extents");
  }
  if (size < needed)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "the packed result is truncated: it has %" PRId64 " of %" PRId64 " bytes",
                      size, needed);
  if (!tally_hash_equal(checksum(bytes, words),
                        (tally_hash){get(bytes, words), get(bytes, words + 1)}))
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "the packed result is corrupt: its checksum is wrong");
  return TALLY_OK;
}

/* Migrates the minimum, maximum or position of a u64, such as `id & mask`. Format 1 ordered those
 * values as signed, while the plan now flips their top bit first. */
static void order_as_unsigned(const tally_plan *plan, const tally_accumulator *accumulator,
                              tally_word *state) {
  const int32_t value = accumulator->operands[TALLY_VALUE];
  if (value == TALLY_NONE || plan->nodes[value].op != TALLY_OP_FLIP) return;
  const tally_primitive primitive = accumulator->form.primitive;
  if ((primitive == TALLY_ARGMIN || primitive == TALLY_ARGMAX) &&
      state[TALLY_POSITION_FOUND].integer)
    state[TALLY_POSITION_CODE].integer ^= INT64_MIN;
  if (primitive == TALLY_RANGE && state[TALLY_RANGE_MIN].integer <= ~state[TALLY_RANGE_MAX].integer)
    for (int w = 0; w < TALLY_RANGE_WORDS; w++) state[w].integer ^= INT64_MIN;
}

/* Reads one cell from `word` on, and returns the word after it. Only positive weights gave a moment
 * in format 1, so a cell that holds anything counts as having had some. */
static int64_t get_format_1_cell(const tally_plan *plan, const unsigned char *bytes, int64_t word,
                                 tally_word *state) {
  const tally_accumulator *end = plan->accumulators + plan->naccumulators;
  bool holds_any = false;
  tally_states_empty(plan, state, 1);
  for (const tally_accumulator *a = plan->accumulators; a < end; a++) {
    if (!is_in_format_1(a)) continue;
    for (int32_t w = a->offset; w < a->offset + tally_form_words(&a->form); w++) {
      state[w].integer = (int64_t)get(bytes, word++);
      holds_any = holds_any || state[w].integer != plan->empty_state[w].integer;
    }
    order_as_unsigned(plan, a, state + a->offset);
  }
  for (const tally_accumulator *a = plan->accumulators; a < end; a++)
    if (tally_counts_positive_weights(a)) state[a->offset].integer = holds_any;
  return word;
}

static int64_t get_states(tally_result *result, const unsigned char *bytes, int64_t word) {
  result->plan = tally_extended(result->plain);
  result->room = 0;
  result->started = get(bytes, FLAGS) & STARTED;
  for (int64_t s = 0; s < tally_result_words(result); s++)
    result->state[s].integer = (int64_t)get(bytes, word++);
  return word;
}

static int64_t get_parts(const tally_result *result, const unsigned char *bytes, int64_t word) {
  for (int32_t p = 0; p < result->plain->compound->nparts; p++) {
    const tally_part_result *own = &result->parts->list[p];
    const int64_t end = word + part_words(result, p);
    if (word < end && !tally_part_of(result, p)->search)
      word = get_states(own->result, bytes, word);
    for (tally_quantile *q = own->quantiles; word < end; q++, word += QUANTILE_WORDS)
      *q = (tally_quantile){{(int64_t)get(bytes, word)}, get(bytes, word + 1) != 0};
  }
  return word;
}

tally_status tally_result_unpack(tally_result *result, const void *bytes, int64_t size,
                                 tally_error *error) {
  TALLY_REQUIRE(result, error);
  TALLY_REQUIRE(bytes, error);
  TALLY_TRY(check(result, bytes, size, error));
  const tally_plan *plan = result->plan =
      get(bytes, VERSION) == 1 ? result->plain : tally_extended(result->plain);
  result->room = 0;
  int64_t word = HEADER_WORDS;
  for (int32_t b = 0; b < plan->nbindings; b++, word++) {
    const bool unknown = get(bytes, FLAGS) == STARTED && plan->bindings[b].in_bounds &&
                         !plan->bindings[b].in_outputs;
    result->params[b].integer = unknown ? TALLY_UNKNOWN_BOUND : (int64_t)get(bytes, word);
  }
  if (result->parts)
    word = get_parts(result, bytes, word);
  else if (get(bytes, VERSION) == 1)
    for (int64_t s = 0; s < tally_result_words(result); s += plan->state_words)
      word = get_format_1_cell(plan, bytes, word, result->state + s);
  else
    word = get_states(result, bytes, word);
  assert(word == body_words(result, get(bytes, VERSION)));
  result->started = get(bytes, FLAGS) & STARTED;
  result->finished = false;
  return TALLY_OK;
}
