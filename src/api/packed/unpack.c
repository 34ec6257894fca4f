/* Checks packed bytes, and reads them into a result: of the same plan, or of an edited one that has
 * the same segments. */
#include "api/packed/format.h"
#include "base/error.h"

#include <inttypes.h>

static int64_t first_label(const unsigned char *bytes) {
  return HEADER_WORDS + 2 * (int64_t)get(bytes, NPARAMS);
}

static int64_t first_state(const unsigned char *bytes) {
  return first_label(bytes) + (int64_t)get(bytes, NSEGMENTS);
}

/* ---- States by their labels ---- */

static bool has_same_segments(const tally_result *result, const unsigned char *bytes) {
  const tally_segments *own = &result->plain->segments;
  return own->count && get(bytes, NSEGMENTS) == (uint64_t)own->count &&
         get(bytes, LABEL_SET) == own->set;
}

/* The first of the plan's segments with this label, or NULL. */
static const tally_segment *find_segment(const tally_segments *all, uint64_t label) {
  int32_t first = 0;
  for (int32_t end = all->count; first < end;) {
    const int32_t middle = first + (end - first) / 2;
    if (all->sorted[middle].label < label)
      first = middle + 1;
    else
      end = middle;
  }
  return first < all->count && all->sorted[first].label == label ? &all->sorted[first] : NULL;
}

static tally_result *holder_of(tally_result *result, const tally_segment *segment) {
  return result->parts ? result->parts->list[segment->part].result : result;
}

static void start_states(tally_result *result, const unsigned char *bytes) {
  result->plan = tally_extended(result->plain);
  result->room = 0;
  result->started = get(bytes, STARTED);
}

/* `word` is where the segment lies in the first stored cell, and `pitch` the size of one. */
static void get_segment(tally_result *holder, const tally_segment *segment,
                        const unsigned char *bytes, int64_t word, int64_t pitch) {
  start_states(holder, bytes);
  for (int64_t c = 0; c < holder->grid.cells; c++)
    for (int32_t w = 0; w < segment->words; w++)
      holder->state[c * holder->plan->state_words + segment->offset + w].integer =
          (int64_t)get(bytes, word + c * pitch + w);
}

/* Returns whether the stored labels describe the stored states. With `trial`, it changes nothing.
 */
static bool get_segments(tally_result *result, const unsigned char *bytes, bool trial) {
  const tally_segments *all = &result->plain->segments;
  int64_t part_start = first_state(bytes);
  int64_t offset = 0;
  const tally_result *part = NULL;
  for (int32_t s = 0; s < all->count; s++) {
    const tally_segment *found = find_segment(all, get(bytes, first_label(bytes) + s));
    if (!found || (offset && part != holder_of(result, found))) return false;
    part = holder_of(result, found);
    const int64_t pitch = tally_extended(part->plain)->state_words;
    for (const tally_segment *same = found;
         !trial && same < all->sorted + all->count && same->label == found->label; same++)
      get_segment(holder_of(result, same), same, bytes, part_start + offset, pitch);
    offset += found->words;
    if (offset != pitch) continue;
    part_start += part->grid.cells * pitch;
    offset = 0;
  }
  return !offset && part_start == first_state(bytes) + tally_packed_state_words(result);
}

/* ---- States in the plan's own order ---- */

static int64_t get_states(tally_result *result, const unsigned char *bytes, int64_t word) {
  start_states(result, bytes);
  for (int64_t s = 0; s < tally_result_words(result); s++)
    result->state[s].integer = (int64_t)get(bytes, word++);
  return word;
}

static void get_parts(const tally_result *result, const unsigned char *bytes, int64_t word) {
  for (int32_t p = 0; p < result->plain->compound->nparts; p++) {
    const tally_part_result *own = &result->parts->list[p];
    const int64_t end = word + tally_packed_part_words(result, p);
    if (word < end && !tally_part_of(result, p)->search)
      word = get_states(own->result, bytes, word);
    for (tally_quantile *q = own->quantiles; word < end; q++, word += QUANTILE_WORDS)
      *q = (tally_quantile){{(int64_t)get(bytes, word)}, get(bytes, word + 1) != 0};
  }
}

/* ---- The whole ---- */

static void get_params(tally_result *result, const unsigned char *bytes) {
  const int64_t count = (int64_t)get(bytes, NPARAMS);
  for (int32_t b = 0; b < result->plain->nbindings; b++) {
    const uint64_t label = tally_param_label(&result->plain->bindings[b]);
    result->params[b].integer = label && result->started ? TALLY_UNKNOWN_PARAM : 0;
    for (int64_t tried = 0; label && tried < count; tried++) {
      const int64_t p = (b + tried) % count; /* most are where they were */
      if (get(bytes, HEADER_WORDS + count + p) != label) continue;
      result->params[b].integer = (int64_t)get(bytes, HEADER_WORDS + p);
      break;
    }
  }
}

static tally_status check_header(const tally_result *result, const unsigned char *bytes,
                                 tally_error *error) {
  const bool first = get(bytes, VERSION) == 1;
  const tally_plan *plan = result->plain;
  const tally_hash signature = {get(bytes, SIGNATURE_A), get(bytes, SIGNATURE_B)};
  if (!tally_hash_equal(signature, first ? plan->format_1_signature : plan->signature) &&
      (first || !has_same_segments(result, bytes)))
    return TALLY_FAIL(error, TALLY_ERROR_MISMATCH,
                      "the packed result belongs to a different plan: its %s, options or selected "
                      "outputs differ",
                      first || tally_is_staged(plan) ? "text" : "reductions, filters, keys");
  if (get(bytes, SHAPE) != (first ? tally_grid_hash(&result->grid).a : tally_packed_axes(result)))
    return TALLY_FAIL(error, TALLY_ERROR_MISMATCH,
                      "the packed result has different axes, origins or extents");
  return TALLY_OK;
}

static tally_status refuse_short(int64_t size, int64_t needed, tally_error *error) {
  return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                    "the packed result is truncated: it has %" PRId64 " of %" PRId64 " bytes", size,
                    needed);
}

static tally_status refuse_corrupt(const char *what, tally_error *error) {
  return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "the packed result is corrupt: its %s wrong",
                    what);
}

static tally_status check(tally_result *result, const unsigned char *bytes, int64_t size,
                          tally_error *error) {
  if (size >= WORD_BYTES && memcmp(bytes, TALLY_PACKED_MAGIC, WORD_BYTES) != 0)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "the bytes are not a packed Tally result");
  const uint64_t format = size / WORD_BYTES > VERSION ? get(bytes, VERSION) : FORMAT;
  if (format < 1 || format > FORMAT)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "the packed result has format %" PRIu64
                      ", and this Tally reads formats 1 to %d",
                      format, FORMAT);
  if (size / WORD_BYTES < (format == 1 ? FORMAT_1_HEADER_WORDS : HEADER_WORDS))
    return refuse_short(size, tally_result_packed_size(result), error);
  TALLY_TRY(check_header(result, bytes, error));
  if (format != 1 && (get(bytes, NPARAMS) | get(bytes, NSEGMENTS)) > INT32_MAX)
    return refuse_corrupt("header is", error);
  const int64_t words = format == 1 ? tally_format_1_words(result)
                                    : first_state(bytes) + tally_packed_state_words(result);
  if (size / WORD_BYTES < words + CHECKSUM_WORDS)
    return refuse_short(size, (words + CHECKSUM_WORDS) * WORD_BYTES, error);
  if (!tally_hash_equal(tally_packed_checksum(bytes, words),
                        (tally_hash){get(bytes, words), get(bytes, words + 1)}))
    return refuse_corrupt("checksum is", error);
  if (format != 1 && has_same_segments(result, bytes) && !get_segments(result, bytes, true))
    return refuse_corrupt("labels are", error);
  return TALLY_OK;
}

/* Labels come first even for the same text, in case a release orders its states in another way. */
tally_status tally_result_unpack(tally_result *result, const void *bytes, int64_t size,
                                 tally_error *error) {
  TALLY_REQUIRE(result, error);
  TALLY_REQUIRE(bytes, error);
  TALLY_TRY(check(result, bytes, size, error));
  result->started = get(bytes, STARTED);
  result->finished = false;
  if (get(bytes, VERSION) == 1) {
    tally_unpack_format_1(result, bytes);
    return TALLY_OK;
  }
  get_params(result, bytes);
  if (has_same_segments(result, bytes))
    get_segments(result, bytes, false);
  else if (result->parts)
    get_parts(result, bytes, first_state(bytes));
  else
    get_states(result, bytes, first_state(bytes));
  return TALLY_OK;
}
