/* The kernel that adds elements to the pending moments of their cells. A vector holds sums of one
 * cell, so every instruction set works in fours. */
#ifndef TALLY_HOST_KERNELS_KEYS_PENDING_MOMENTS_H
#define TALLY_HOST_KERNELS_KEYS_PENDING_MOMENTS_H

#include "host/kernels/keys/cells.h"
#include "host/kernels/quads.h"

/* The first vector of each row has this many columns. */
enum { VECTOR_COLUMNS = QUAD - 1 };

/* `a`, with the lanes of `b` whose bits are set in a constant. GCC 12 would make a shuffle of this
 * into moves between the halves of a vector, which take longer. */
#ifdef __AVX__
#define WITH_LANES(a, b, bits) _mm256_blend_pd(a, b, bits)
#else
#define WITH_LANES(a, b, bits)                                                                     \
  __builtin_shufflevector(a, b, ((bits) & 1) * 4, 1 + ((bits) & 2) * 2, 2 + ((bits) & 4),          \
                          3 + ((bits) & 8) / 2)
#endif

TALLY_INLINE quad quad_multiply_add(quad a, quad b, quad c) {
#ifdef __FMA__
  return _mm256_fmadd_pd(a, b, c);
#else
  return a * b + c;
#endif
}

/* Whether a cell's pending sums can take one more term, which brings their weight to `total`. They
 * cannot if they have the most terms allowed, or if the shifts must be renewed first: when `total`
 * passes the reach, cell[0], or `weight` has the other sign. Doubles are compared by their bits
 * where they can be, to spare the vector units. */
TALLY_INLINE bool takes(const double *cell, tally_moment_rows rows, const tally_word *weight,
                        double total) {
  const int64_t terms = ((const int64_t *)cell)[rows.products];
  if (__builtin_expect(terms >= tally_bits(TALLY_MOST_MOMENT_TERMS), 0)) return false;
  const int64_t sign = *(const volatile int64_t *)weight; /* or GCC would move it from a vector */
  if (__builtin_expect(sign < 0, 0)) return weight->real == 0 || (total > cell[0] && cell[0] < 0);
  return __builtin_expect(total <= cell[0], 1) || weight->integer == 0;
}

/* The sums and products of a lone column are one vector: w, w d, 1 and w d d. */
TALLY_INLINE bool add_lone_column(double *cell, tally_moment_rows rows, double x,
                                  const tally_word *weight) {
  const quad one = quad_of(1), d = quad_of(x) - quad_of(cell[1]);
  const quad terms = WITH_LANES(quad_of(weight->real), one, 4) * WITH_LANES(one, d, 8);
  const quad sums = quad_multiply_add(terms, WITH_LANES(one, d, 10), *(quad *)(cell + rows.sums));
  if (!takes(cell, rows, weight, sums[0])) return false;
  *(quad *)(cell + rows.sums) = sums;
  return true;
}

/* Adds to the first vector of each row, and gives the `deviations` that it has. Pair c is (c, c)
 * for every column c. Two columns leave a lane for the next pair, which can only be both of them.
 */
TALLY_INLINE bool add_first_columns(double *cell, tally_moment_rows rows,
                                    const tally_word *const *columns, int64_t i,
                                    const tally_word *weight, bool two, quad *deviations) {
  const quad one = quad_of(1), w = quad_of(weight->real);
  quad x = WITH_LANES(quad_of(columns[0][i].real), quad_of(columns[1][i].real), 12);
  if (!two) x = WITH_LANES(x, quad_of(columns[2][i].real), 8);
  const quad d = *deviations = WITH_LANES(x - *(const quad *)cell, one, 1);
  const quad terms = w * d, sums = *(quad *)(cell + rows.sums) + terms;
  if (!takes(cell, rows, weight, sums[0])) return false;
  *(quad *)(cell + rows.sums) = sums;
  quad *products = (quad *)(cell + rows.products);
  const quad left = WITH_LANES(terms, one, 1);
  *products = two ? quad_multiply_add(__builtin_shufflevector(left, left, 0, 1, 2, 2),
                                      __builtin_shufflevector(d, d, 0, 1, 2, 1), *products)
                  : quad_multiply_add(left, d, *products);
  return true;
}

/* Adds the columns and pairs that those vectors leave out. `d` has room for every deviation. */
TALLY_INLINE void add_further_terms(const tally_cell_moments *s, tally_form form, double *cell,
                                    int64_t i, double weight, double *d) {
  const tally_moment_rows rows = tally_moment_rows_of(form.nextras, form.npairs);
  const tally_pair *pairs = s->accumulator->pairs;
  double *sums = cell + rows.sums + 1, *products = cell + rows.products + 1;
  for (int32_t c = VECTOR_COLUMNS; c < form.nextras; c++) {
    d[c] = s->columns[c][i].real - cell[1 + c];
    sums[c] += weight * d[c];
  }
  for (int32_t p = VECTOR_COLUMNS; p < form.npairs; p++)
    products[p] += weight * d[pairs[p].a] * d[pairs[p].b];
}

/* Prefetches a line of each column from element `i` on, and the moments of some later elements. */
TALLY_INLINE void prefetch_moments(const tally_cell_moments *s, int64_t i, int32_t ncolumns) {
  enum { CELLS_AHEAD = 32 };
  prefetch_column((s->weights ? s->weights : s->cells) + i);
  for (int32_t c = 0; c < ncolumns; c++) prefetch_column(s->columns[c] + i);
  if (!s->far) return;
  for (int64_t j = i + CELLS_AHEAD; j < tally_min(i + CELLS_AHEAD + LINE_WORDS, s->count); j++)
    tally_prefetch(s->moments,
                   tally_wrap_mul(s->cells[j].integer, s->pitch * (int64_t)sizeof(double)));
}

/* `further` is false if the first vectors have all the terms. */
TALLY_INLINE int64_t add_pending_of(tally_cell_moments s, int64_t i, tally_form form, bool weighted,
                                    bool further) {
  static const tally_word one = {.real = 1};
  const tally_moment_rows rows = tally_moment_rows_of(form.nextras, form.npairs);
  const tally_word *columns[VECTOR_COLUMNS];
  for (int c = 0; c < VECTOR_COLUMNS; c++) columns[c] = s.columns[c < form.nextras ? c : 0];
  while (i < s.count) {
    prefetch_moments(&s, i, form.nextras);
    for (const int64_t end = tally_min(i + LINE_WORDS, s.count); i < end; i++) {
      if (!tally_key_in_range(s.cells[i].integer, s.limit)) continue;
      const tally_word *weight = weighted ? s.weights + i : &one;
      double *cell = s.moments + s.cells[i].integer * rows.words;
      quad d;
      if (!(!further && form.nextras == 1
                ? add_lone_column(cell, rows, columns[0][i].real, weight)
                : add_first_columns(cell, rows, columns, i, weight, form.nextras == 2, &d)))
        return i;
      if (!further) continue;
      *(quad *)s.spare = d;
      add_further_terms(&s, form, cell, i, weight->real, s.spare + 1);
    }
  }
  return i;
}

TALLY_INLINE int64_t add_pending_of_any(const tally_cell_moments *s, int64_t first, bool weighted) {
  const tally_form form = s->accumulator->form;
  if (form.nextras == 1)
    return add_pending_of(*s, first, (tally_form){.nextras = 1, .npairs = 1}, weighted, false);
  if (form.nextras == 2 && form.npairs <= 3)
    return add_pending_of(*s, first, (tally_form){.nextras = 2, .npairs = 3}, weighted, false);
  return add_pending_of(*s, first, form, weighted, true);
}

static int64_t add_pending_moments(const tally_cell_moments *scatter, int64_t first) {
  return scatter->weights ? add_pending_of_any(scatter, first, true)
                          : add_pending_of_any(scatter, first, false);
}

#define PENDING_MOMENTS_ENTRIES .add_pending_moments = add_pending_moments

#endif
