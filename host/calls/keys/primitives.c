/* The table of the primitives that are tuned for scattered cells, with their short methods. */
#include "host/calls/keys/table.h"

static void add_products(const tally_keyed_table *table, int32_t a,
                         const tally_elements *elements) {
  (void)table, (void)a;
  tally_add_to_cells(*elements, (tally_form){TALLY_PRODUCT, elements->accumulator->form.real});
}

/* Where cells have many elements, few widen a range. The others store nothing, so equal keys need
 * not wait. Elsewhere that test would often be mispredicted. */
TALLY_INLINE void widen_ranges(const tally_keyed_table *table, tally_elements e, bool real) {
  enum { MANY_ELEMENTS = 64 };
  const tally_form form = {TALLY_RANGE, real};
  if (table->elements / MANY_ELEMENTS < table->ncells) {
    tally_add_to_cells(e, form);
    return;
  }
  for (int64_t i = 0; i < e.count; i++) {
    tally_word *range = e.states + e.cells[i].integer * e.pitch;
    /* For a maximum the code is inverted. A NaN's is not, but it passes the first test. */
    const int64_t code = tally_order_code(e.values[i], real, false);
    if (code < range[TALLY_RANGE_MIN].integer || ~code < range[TALLY_RANGE_MAX].integer)
      tally_form_add(&form, NULL, range, e.values[i], (tally_element){0});
  }
}

static void add_ranges(const tally_keyed_table *table, int32_t a, const tally_elements *elements) {
  (void)a;
  if (elements->accumulator->form.real)
    widen_ranges(table, *elements, true);
  else
    widen_ranges(table, *elements, false);
}

static void add_exact(const tally_keyed_table *table, int32_t a, const tally_elements *elements) {
  (void)a;
  tally_add_exactly(table->host->kernels, elements);
}

static int64_t one_word(const tally_form *form) {
  (void)form;
  return 1;
}

static int64_t moments_table_words(const tally_form *form, int64_t ncells) {
  return ncells * tally_keyed_moments_words(form);
}

static int64_t higher_table_words(const tally_form *form, int64_t ncells) {
  return ncells * tally_keyed_higher_words(form);
}

const tally_keyed_methods *tally_keyed_methods_of(const tally_host *host) {
  static const tally_keyed_methods plain[TALLY_NPRIMITIVES] = {0};
  static const tally_keyed_methods tuned[TALLY_NPRIMITIVES] = {
      [TALLY_ADD] = {tally_keyed_sums_add, NULL, one_word, tally_keyed_sums_words},
      [TALLY_PRODUCT] = {NULL, add_products},
      [TALLY_RANGE] = {NULL, add_ranges},
      [TALLY_MOMENTS] = {NULL, tally_keyed_moments_add, tally_keyed_moments_words,
                         moments_table_words, tally_keyed_moments_close},
      [TALLY_HIGHER_MOMENTS] = {NULL, tally_keyed_higher_add, tally_keyed_higher_words,
                                higher_table_words, tally_keyed_higher_close},
      [TALLY_EXACT] = {NULL, add_exact},
  };
  return tally_host_is_tuned(host) ? tuned : plain;
}
