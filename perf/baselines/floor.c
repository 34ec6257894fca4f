/* The floor: plain SIMD loops that read a workload's columns and do next to nothing with them.
 * Which order of reading is fastest depends on the machine, so each is a variant. They add up the
 * data as 32-bit words, and the total shows that every word was read once. */
#include "baselines/lines.h"
#include "harness/setup.h"
#include "harness/trial.h"

#include <string.h>

enum {
  GRAIN = 16,     /* elements: whole lines of 4-byte and of 8-byte columns */
  FEW_COLUMNS = 2 /* on Zen 3, two streams leave a tenth of a core's bandwidth unused */
};

/* Distances are in elements. */
static const struct order {
  const char *name;
  int64_t step;     /* before turning to the next stream */
  int64_t ahead;    /* to prefetch, or 0 */
  int64_t sections; /* distant parts of a column that are read side by side */
} orders[] = {
    {"together", GRAIN, 0, 1},
    {"together+prefetch", GRAIN, 32, 1},
    {"tiles+prefetch", 128, 256, 1},
    {"singly", INT64_MAX, 0, 1},
    {"singly+prefetch", INT64_MAX, 256, 1},
    {"halves", GRAIN, 0, 2},
    {"quarters+prefetch", GRAIN, 64, 4},
};

/* Consecutive elements: one thread's particles, or one plane of a box. A plane includes the ghost
 * cells between its rows, which lie in cache lines that must be fetched anyway. */
typedef struct span {
  int64_t first, count;
} span;

typedef struct reader {
  const bench_data *data;
  int order;
  int ncolumns, nwide; /* the 8-byte columns come first */
  const char *columns[BENCH_MAX_COLUMNS];
  uint32_t expected;
} reader;

static int64_t width_of(const reader *self, int column) { return column < self->nwide ? 8 : 4; }

static uint32_t add_words(const reader *self, span range) {
  uint32_t total = 0;
  for (int c = 0; c < self->ncolumns; c++) {
    const char *start = self->columns[c] + range.first * width_of(self, c);
    for (int64_t at = 0; at < range.count * width_of(self, c); at += sizeof total) {
      uint32_t word;
      memcpy(&word, start + at, sizeof word);
      total += word;
    }
  }
  return total;
}

/* Reads the span, and those that follow it at intervals of `gap`: `order.sections` in all. */
BENCH_INLINE uint32_t read_spans(const reader *self, struct order order, span range, int64_t gap) {
  const int64_t rest = range.count % GRAIN, end = range.first + range.count - rest;
  vector totals[LINE_VECTORS] = {0};
  for (int64_t first = range.first, count; first < end; first += count) {
    count = order.step == GRAIN || order.step < end - first ? order.step : end - first;
    for (int64_t section = 0, at = first; section < order.sections; section++, at += gap) {
      int c = 0;
      for (; c < self->nwide; c++)
        add_lines(totals, self->columns[c] + at * 8, count * 8, order.ahead * 8);
      for (; c < self->ncolumns; c++)
        add_lines(totals, self->columns[c] + at * 4, count * 4, order.ahead * 4);
    }
  }
  uint32_t total = add_lanes(totals);
  for (int64_t section = 0; section < order.sections; section++)
    total += add_words(self, (span){end + section * gap, rest});
  return total;
}

static span plane_of(const bench_data *data, int64_t box, int64_t k) {
  return (span){bench_row(data, box, 0, k), (data->side - 1) * data->pitch + data->side};
}

/* A part is one thread's particles, or one box. */
BENCH_INLINE uint32_t read_part(const reader *self, struct order order, int64_t part) {
  const bench_data *data = self->data;
  if (data->ndims == 1) {
    const int64_t first = data->side * part / data->threads,
                  end = data->side * (part + 1) / data->threads;
    const int64_t gap = (end - first) / order.sections, rest = first + gap * order.sections;
    return read_spans(self, order, (span){first, gap}, gap) +
           add_words(self, (span){rest, end - rest});
  }
  const int64_t planes = data->side / order.sections, gap = planes * data->pitch * data->pitch;
  uint32_t total = 0;
  for (int64_t k = 0; k < planes; k++)
    total += read_spans(self, order, plane_of(data, part, k), gap);
  for (int64_t k = planes * order.sections; k < data->side; k++)
    total += add_words(self, plane_of(data, part, k));
  return total;
}

/* Each order gets loops of its own, compiled with its numbers as constants. */
static uint32_t read_in_order(const reader *self, int64_t part) {
  uint32_t total = 0;
#pragma GCC unroll 16
  for (int i = 0; i < BENCH_COUNT(orders); i++)
    if (i == self->order) total = read_part(self, orders[i], part);
  return total;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the contenders share this signature. */
static bench_problem run(void *state, double *answers) {
  (void)answers;
  const reader *self = state;
  const int64_t parts = self->data->ndims == 1 ? self->data->threads : self->data->boxes;
  uint32_t total = 0;
#pragma omp parallel for schedule(static) num_threads(self->data->threads) reduction(+ : total)
  for (int64_t part = 0; part < parts; part++) total += read_in_order(self, part);
  return total == self->expected ? NULL : "the loop did not read every word once";
}

static uint32_t expected_total(const reader *self) {
  const bench_data *data = self->data;
  if (data->ndims == 1) return add_words(self, (span){0, data->elements});
  uint32_t total = 0;
  for (int64_t box = 0; box < data->boxes; box++)
    for (int64_t k = 0; k < data->side; k++) total += add_words(self, plane_of(data, box, k));
  return total;
}

static void take_columns(reader *self, const bench_workload *workload, int64_t width) {
  for (int c = 0; c < workload->schema.ncolumns; c++)
    if (bench_reads(workload, c) && bench_type_bytes(workload->schema.columns[c].type) == width)
      self->columns[self->ncolumns++] = self->data->columns[c];
}

void bench_enter_floor(bench_trial *trial) {
  if (!bench_trial_wants(trial, "floor")) return;
  reader self = {.data = &trial->data};
  take_columns(&self, trial->spec->workload, 8);
  self.nwide = self.ncolumns;
  take_columns(&self, trial->spec->workload, 4);
  if (trial->data.elements * 4 * (self.ncolumns + self.nwide) != trial->bytes)
    bench_fail(trial, "the floor reads only columns of 4 or 8 bytes");
  self.expected = expected_total(&self);

  for (; self.order < BENCH_COUNT(orders); self.order++) {
    if (orders[self.order].sections > 1 && self.ncolumns > FEW_COLUMNS) continue;
    bench_trial_enter(trial, &(bench_entry){"floor", orders[self.order].name, run,
                                            BENCH_KEEP(trial, self), .no_answers = true});
  }
}
