/* Running sums of reals down a few lines that lie side by side, up to four in a quad. */
#ifndef TALLY_HOST_KERNELS_STEPS_COLUMNS_H
#define TALLY_HOST_KERNELS_STEPS_COLUMNS_H

#include "host/kernels/steps/sums.h"

/* The first `count` elements of a quad. Nothing beyond them is read or written. */
TALLY_INLINE quad part_at(const char *address, int count, bool floats) {
  if (count == QUAD) return quad_at(address, floats);
  quad x = {0};
  TALLY_UNROLL
  for (int i = 0; i < count; i++) x[i] = value_at(address + i * size_of(floats), floats);
  return x;
}

TALLY_INLINE void put_part(char *address, quad x, int count, bool floats) {
  if (count == QUAD) put_quad(address, x, floats);
  TALLY_UNROLL
  for (int i = 0; i < count % QUAD; i++) put_value(address + i * size_of(floats), x[i], floats);
}

/* The runs of those lines in one plane of a tile. See run_of_sums. */
typedef struct column_sums {
  const char *in;
  char *out;
  int64_t in_pitch, out_pitch; /* in bytes */
  int64_t length;
  bool joins, from_floats, to_floats;
  quad high, low, sums;
  int64_t row;  /* the next to be written */
  quad next[2]; /* that row and the one after it, which have been read */
} column_sums;

TALLY_INLINE void put_row(column_sums *c, quad sums, int count) {
  put_part(c->out + c->row++ * c->out_pitch, add_quads(add_quads(sums, c->low), c->high), count,
           c->to_floats);
}

/* Only one addition for the two rows waits for those before them. It reads the next two first. */
TALLY_INLINE void put_two_rows(column_sums *c, int count, int64_t last_row) {
  const quad first = c->joins ? c->next[0] : c->sums + c->next[0];
  c->sums = c->joins ? c->next[1] : c->sums + (c->next[0] + c->next[1]);
  TALLY_UNROLL
  for (int r = 0; r < 2; r++)
    c->next[r] =
        part_at(c->in + tally_min(c->row + 2 + r, last_row) * c->in_pitch, count, c->from_floats);
  put_row(c, first, count);
  put_row(c, c->sums, count);
}

/* Rows of 2 or 3 that lie end to end are read and written as whole quads, but for the last few.
 * Each spoils the start of the next row, which has been read by then and is written next. */
TALLY_INLINE void sum_rows(column_sums *c, int count, tally_lookahead *ahead) {
  enum { TOGETHER = 4, SPARE_ROWS = 3 };
  const int64_t last = c->length - 1;
  c->next[0] = part_at(c->in, count, c->from_floats);
  c->next[1] = part_at(c->in + tally_min(1, last) * c->in_pitch, count, c->from_floats);
  if (count > 1 && count < QUAD && c->in_pitch == count * size_of(c->from_floats) &&
      c->out_pitch == count * size_of(c->to_floats))
    while (c->row + TOGETHER + SPARE_ROWS <= c->length) {
      tally_prefetch_next(ahead);
      if (!c->from_floats || !c->to_floats) tally_prefetch_next(ahead);
      put_two_rows(c, QUAD, INT64_MAX);
      put_two_rows(c, QUAD, INT64_MAX);
    }
  while (c->row < last) {
    tally_prefetch_next(ahead);
    put_two_rows(c, count, last);
  }
  if (c->row > last) return;
  c->sums = c->joins ? c->next[0] : c->sums + c->next[0];
  put_row(c, c->sums, count);
}

TALLY_INLINE void sum_columns(const tally_scan_tile *t, int64_t plane, int64_t line, bool joins,
                              bool from_floats, bool to_floats, int count) {
  const tally_running_kind kind = TALLY_RUNNING_REAL_SUM;
  const int64_t in_size = size_of(from_floats), out_size = size_of(to_floats);
  column_sums c = {(const char *)t->in + (plane * t->length * t->in_pitch + line) * in_size,
                   (char *)t->out + (plane * t->length * t->out_pitch + line) * out_size,
                   t->in_pitch * in_size,
                   t->out_pitch * out_size,
                   t->length,
                   joins,
                   from_floats,
                   to_floats};
  tally_running *carries = t->carries + plane * t->width + line;
  quad high = {0}, low = {0};
  TALLY_UNROLL
  for (int w = 0; w < count; w++)
    high[w] = tally_from_bits(carries[w].first), low[w] = tally_from_bits(carries[w].second);
  c.high = high, c.low = low;
  tally_lookahead ahead = *t->ahead;
  sum_rows(&c, count, &ahead);
  *t->ahead = ahead;
  const quad sums = c.sums;
  for (int w = 0; w < count; w++) {
    for (int64_t row = 0; !tally_is_finite(high[w] + sums[w]) && row < c.length; row++)
      make_canonical(c.out + row * c.out_pitch + w * out_size, 1, to_floats);
    if (!joins)
      carries[w] =
          tally_running_join(kind, carries[w], tally_running_of(kind, tally_word_real(sums[w])));
  }
}

/* All the lines of a plane from `line` on. */
TALLY_INLINE void sum_columns_from(const tally_scan_tile *t, int64_t plane, int64_t line,
                                   bool joins, bool from_floats, bool to_floats) {
  for (; line + QUAD <= t->width; line += QUAD)
    sum_columns(t, plane, line, joins, from_floats, to_floats, QUAD);
  if (t->width - line == 1) sum_columns(t, plane, line, joins, from_floats, to_floats, 1);
  if (t->width - line == 2) sum_columns(t, plane, line, joins, from_floats, to_floats, 2);
  if (t->width - line == 3) sum_columns(t, plane, line, joins, from_floats, to_floats, 3);
}

#endif
