/* Finds quantiles by radix selection. Each round has a histogram of the next bits of the values,
 * with each bin's weight and its least and greatest value. The bin in which the running weight
 * reaches the probability holds the quantile. The search ends when that bin's values are all equal,
 * which for a few million doubles takes three rounds. */
#include "api/compound/parts.h"

/* A histogram takes at most this many bytes, so that it stays in a cache, unless that would leave
 * it fewer than FEWEST_BITS. With 14 bits, three quantiles would have too many cells for the CPU to
 * keep pending sums. */
enum { HISTOGRAM_BYTES = 2 << 20, FEWEST_BITS = 4, MOST_BITS = 13 };

/* No value has this prefix. */
enum { NO_PREFIX = -1 };

#define SIGN_BIT (UINT64_C(1) << 63)

int32_t tally_search_bits(const tally_search *search, int64_t cells, int64_t state_words) {
  const int64_t bins = HISTOGRAM_BYTES / (int64_t)sizeof(tally_word) / state_words / search->count /
                       tally_max(cells, 1);
  int32_t bits = FEWEST_BITS;
  while (bits < MOST_BITS && INT64_C(2) << bits <= bins) bits++;
  return bits;
}

/* Maps the bits of values to unsigned integers in the same order, and back. Values that share their
 * highest bits still do so. */
static uint64_t order_of(const tally_search *search, tally_word value) {
  return search->real && value.integer < 0 ? ~(uint64_t)value.integer
                                           : (uint64_t)value.integer ^ SIGN_BIT;
}

static int64_t bits_of(const tally_search *search, uint64_t order) {
  return (int64_t)(search->real && !(order & SIGN_BIT) ? ~order : order ^ SIGN_BIT);
}

void tally_search_begin(const tally_result *result, int32_t number) {
  tally_part_result *own = &result->parts->list[number];
  for (int64_t q = 0; q < own->cells * tally_part_of(result, number)->search->count; q++)
    own->quantiles[q] = (tally_quantile){.hi = UINT64_MAX};
  own->searching = true;
}

static int64_t prefix_of(const tally_search *search, const tally_part_result *own,
                         const tally_quantile *quantile) {
  if (quantile->lo == quantile->hi) return NO_PREFIX;
  return tally_shift_logical(bits_of(search, quantile->lo), own->shift + own->bits);
}

/* All quantiles share one shift: the least that leaves each one's interval a single prefix. */
void tally_search_aim(const tally_result *result, int32_t number) {
  const tally_search *search = tally_part_of(result, number)->search;
  tally_part_result *own = &result->parts->list[number];
  const int64_t count = own->cells * search->count;
  uint64_t differing = 1;
  for (int64_t q = 0; q < count; q++) differing |= own->quantiles[q].lo ^ own->quantiles[q].hi;
  own->shift = (int32_t)tally_max(64 - __builtin_clzll(differing) - own->bits, 0);

  tally_value *params = result->parts->params + search->param;
  params[TALLY_SEARCH_PREFIX_SHIFT] = (tally_value){.integer = own->shift + own->bits};
  params[TALLY_SEARCH_DIGIT_SHIFT] = (tally_value){.integer = own->shift};
  params[TALLY_SEARCH_DIGIT_MASK] = (tally_value){.integer = (1 << own->bits) - 1};
  params += TALLY_SEARCH_FIRST_BINS;
  for (int64_t q = 0; q < search->count; q++) params[q] = (tally_value){.integer = q << own->bits};
  for (int64_t q = 0; q < count; q++) {
    const int64_t prefix = prefix_of(search, own, &own->quantiles[q]);
    if (search->fetched)
      result->parts->tables[own->prefixes + q].integer = prefix;
    else
      params[search->count + q] = (tally_value){.integer = prefix};
  }
}

void tally_search_locate(const tally_result *result, int32_t number, const tally_word *tables) {
  const tally_search *search = tally_part_of(result, number)->search;
  const tally_part_result *own = &result->parts->list[number];
  if (search->fetched)
    tally_point_at_table(result->parts->params + search->param + TALLY_SEARCH_FIRST_BINS +
                             search->count,
                         tables + own->prefixes, own->cells * search->count);
}

/* The bins of one cell and one prefix. */
typedef struct histogram {
  const tally_search *search;
  const tally_part_result *own;
  const tally_word *states;
} histogram;

static tally_word reading_of(const histogram *h, int64_t bin, int32_t output) {
  const tally_result *part = h->own->result;
  return tally_result_reading(part, output, h->states + bin * part->plan->state_words);
}

static double weight_of(const histogram *h, int64_t bin) {
  const tally_word weight = reading_of(h, bin, TALLY_BIN_WEIGHT);
  return h->search->weighted ? weight.real : (double)weight.integer;
}

/* After the first round: the weight of all elements, or NaN if a value is NaN. */
static double total_of(const histogram *h) {
  tally_sum total = {0};
  for (int64_t bin = 0; bin < 1 << h->own->bits; bin++) {
    if (h->search->real && isnan(reading_of(h, bin, TALLY_BIN_LEAST).real)) return NAN;
    const double weight = weight_of(h, bin);
    if (weight != 0) total = tally_sum_add(total, weight);
  }
  return total.high;
}

/* The two forms round as NumPy's do. */
static bool reaches(const histogram *h, double weight, double total, double probability) {
  return h->search->weighted ? weight / total >= probability : weight >= total * probability;
}

/* Narrows a quantile to one bin. If rounding lets no bin reach the probability, it is the last. */
static void narrow(const histogram *h, tally_quantile *quantile, double probability) {
  const int32_t shift = h->own->shift;
  const uint64_t last = (UINT64_C(1) << h->own->bits) - 1;
  const tally_quantile before = *quantile;
  tally_sum running = before.below;
  quantile->hi = quantile->lo; /* if the data changed under the call, the search still ends */
  for (uint64_t step = 0; step <= (before.hi >> shift) - (before.lo >> shift); step++) {
    const uint64_t order = ((before.lo >> shift) + step) << shift;
    const int64_t bin = (int64_t)((uint64_t)bits_of(h->search, order) >> shift & last);
    const double weight = weight_of(h, bin);
    if (!(weight > 0)) continue;
    quantile->below = running;
    quantile->lo = order_of(h->search, reading_of(h, bin, TALLY_BIN_LEAST));
    quantile->hi = order_of(h->search, reading_of(h, bin, TALLY_BIN_GREATEST));
    running = tally_sum_add(running, weight);
    if (reaches(h, running.high, quantile->total, probability)) break;
  }
  quantile->value.integer = bits_of(h->search, quantile->lo);
}

static void narrow_cell(const tally_result *result, histogram h, tally_quantile *all) {
  const tally_search *search = h.search;
  const tally_word *cell = h.states;
  if (all->lo == 0 && all->hi == UINT64_MAX) {
    const double total = total_of(&h);
    const bool found = total > 0 && tally_is_finite(total);
    for (int32_t q = 0; q < search->count; q++)
      all[q] = (tally_quantile){.found = found, .hi = found ? UINT64_MAX : 0, .total = total};
  }
  /* From the last, since each looks for the first that had its prefix. */
  for (int32_t q = search->count - 1; q >= 0; q--) {
    const int64_t prefix = prefix_of(search, h.own, &all[q]);
    if (prefix == NO_PREFIX) continue;
    int64_t first = 0;
    while (prefix_of(search, h.own, &all[first]) != prefix) first++;
    h.states = cell + (first << h.own->bits) * h.own->result->plan->state_words;
    const int32_t node = search->probabilities[q];
    narrow(&h, &all[q], node == TALLY_NONE ? 0 : result->values[node].real);
  }
}

void tally_search_narrow(const tally_result *result, int32_t number) {
  const tally_search *search = tally_part_of(result, number)->search;
  tally_part_result *own = &result->parts->list[number];
  const int64_t words = ((int64_t)search->count << own->bits) * own->result->plan->state_words;
  own->searching = false;
  for (int64_t c = 0; c < own->cells; c++) {
    tally_quantile *all = own->quantiles + c * search->count;
    narrow_cell(result, (histogram){search, own, own->result->state + c * words}, all);
    for (int32_t q = 0; q < search->count; q++) own->searching |= all[q].lo != all[q].hi;
  }
}
