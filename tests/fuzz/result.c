/* Fuzzes the reader of packed results. The input is a list of edits to a valid one. Random bytes
 * would never pass the checksum, so it is usually mended afterwards: then any state at all must be
 * safe to read, merge and add to. The first byte chooses the plan and what else happens. */
#include "base/hash.h"
#include "sample.h"

#include <stdlib.h>
#include <string.h>

#define OUTPUTS                                                                                    \
  "s = q * sum(x); n = count(); lo = min(x); hi = max(k); v = var(x, w); c = cov(x, y, w); m = "   \
  "mean(y); p = argmax(x); a = at(p, k); h = skew(x, w) + kurtosis(x, w)"

enum { NPLANS = 6, CHECKSUM_BYTES = 16 };

static const tally_plan *plan_number(int number) {
  static const char *const texts[] = {
      OUTPUTS "; t = prod(y)",
      OUTPUTS,
      "by k into 3\n" OUTPUTS "; t = prod(k)",
      "by k into 2\n" OUTPUTS,
      "by k into 3 {" OUTPUTS "}; b = median(v); t = sum(n); by y > 2 { u = cumsum(sum(big)) }",
      "by k into 3 { a = median(x, w); b = count(where y > median(k)) }; c = max(a)"};
  static tally_plan *plans[NPLANS];
  const tally_plan_options options = {.exact = number % 2, .drop_keys = 1};
  if (!plans[number])
    require(!tally_plan_create(&sample_schema, texts[number], &options, &plans[number], NULL));
  return plans[number];
}

/* An edit is the number of a word, in two bytes, and its new value. */
static void edit(uint8_t *bytes, size_t size, const uint8_t *edits, size_t length) {
  for (; length >= 2 + sizeof(uint64_t);
       edits += 2 + sizeof(uint64_t), length -= 2 + sizeof(uint64_t))
    memcpy(bytes + (edits[0] + (size_t)256 * edits[1]) * sizeof(uint64_t) % size, edits + 2,
           sizeof(uint64_t));
}

static void mend_checksum(uint8_t *bytes, size_t size) {
  tally_hash hash = {0};
  for (size_t at = 0; at < size - CHECKSUM_BYTES; at += sizeof(int64_t)) {
    int64_t word = 0;
    memcpy(&word, bytes + at, sizeof word);
    tally_hash_add(&hash, word);
  }
  memcpy(bytes + size - CHECKSUM_BYTES, &hash, CHECKSUM_BYTES);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < 2) return 0;
  const tally_plan *plan = plan_number(data[0] % NPLANS);
  tally_result *result = NULL;
  require(!tally_result_create(plan, &result, NULL));
  require(!tally_reduce(sample_context(), sample_blocks(), sample_params, result, NULL));
  size_t length = tally_result_packed_size(result);
  uint8_t *bytes = malloc(length);
  require(!tally_result_pack(result, bytes, (int64_t)length, NULL));

  edit(bytes, length, data + 2, size - 2);
  if (data[0] / NPLANS % 4) mend_checksum(bytes, length);
  if (data[0] >= 224) { /* cut short, where the sanitizer sees the end */
    length = 1 + data[1] % (length - 1);
    bytes = realloc(bytes, length); // NOLINT(bugprone-suspicious-realloc-usage): it shrinks
  }
  tally_error error = {0};
  require(!tally_result_unpack(result, bytes, (int64_t)length, &error) || *error.message);
  use_result(plan, result);
  const tally_status status =
      tally_reduce(sample_context(), sample_blocks(), sample_params, result, NULL);
  require(status == TALLY_OK || status == TALLY_ERROR_MISMATCH);
  free(bytes);
  tally_result_destroy(result);
  return 0;
}
