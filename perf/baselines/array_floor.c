/* The floor of a case with arrays: loops that read some and write others, all at an even pace. As
 * in floor.c, each order is a variant, and a total shows that every word was read once. Arrays
 * start on a cache line and own the whole of their last one. */
#include "baselines/lines.h"
#include "harness/setup.h"
#include "harness/trial.h"

enum { STEP_LINES = 4, MAX_SECTIONS = 4, FEW_ARRAYS = 3 };
static const uint32_t MARK = 0x01234567; /* what it writes */

static const struct order {
  const char *name;
  int64_t sections; /* distant parts of an array that are visited side by side */
  int64_t ahead;    /* bytes to prefetch, or 0 */
} orders[] = {{"together", 1, 0},
              {"together+prefetch", 1, 1024},
              {"halves", 2, 0},
              {"quarters+prefetch", MAX_SECTIONS, 512}};

typedef struct stream {
  char *at;
  int64_t bytes; /* whole lines */
  int64_t step;  /* of them at each turn */
} stream;

typedef struct mover {
  struct order order;
  int threads;
  int narrays, nread; /* those that are read come first */
  stream arrays[BENCH_MAX_ARRAYS];
  int64_t longest; /* bytes */
  uint32_t expected;
} mover;

BENCH_INLINE void write_lines(char *start, int64_t bytes, int64_t ahead) {
  const vector marks = (vector){0} + MARK;
  for (int64_t at = 0; at < bytes; at += LINE_BYTES) {
    if (ahead) __builtin_prefetch(start + at + ahead, 1);
    for (int64_t v = 0; v < LINE_VECTORS; v++)
      memcpy(start + at + v * VECTOR_BYTES, &marks, sizeof marks);
  }
}

BENCH_INLINE void move_lines(vector *totals, const stream *from, bool write, int64_t at,
                             int64_t bytes, int64_t ahead) {
  if (write)
    write_lines(from->at + at, bytes, ahead);
  else
    add_lines(totals, from->at + at, bytes, ahead);
}

/* Cuts a thread's share of each array into streams, and returns their end. */
static stream *cut(const mover *self, int thread, int64_t turns, stream *streams) {
  const int64_t sections = self->order.sections, parts = self->threads * sections;
  for (int a = 0; a < self->narrays; a++)
    for (int64_t part = thread * sections; part < (thread + 1) * sections; part++) {
      const int64_t lines = self->arrays[a].bytes / LINE_BYTES, first = lines * part / parts;
      const int64_t count = lines * (part + 1) / parts - first;
      *streams++ = (stream){self->arrays[a].at + first * LINE_BYTES, count * LINE_BYTES,
                            turns ? count / turns * LINE_BYTES : 0};
    }
  return streams;
}

BENCH_INLINE uint32_t move(const mover *self, int thread, int64_t ahead) {
  stream streams[BENCH_MAX_ARRAYS * MAX_SECTIONS];
  const int64_t turns =
      self->longest / (self->threads * self->order.sections * LINE_BYTES * STEP_LINES);
  const stream *end = cut(self, thread, turns, streams), *s;
  const stream *written = streams + self->nread * self->order.sections;
  vector totals[LINE_VECTORS] = {0};
  /* One stream alone needs no turns. */
  const int64_t taken = end - streams > 1 ? turns : 0;
  for (int64_t turn = 0; turn < taken; turn++) {
    for (s = streams; s < end; s++)
      move_lines(totals, s, s >= written, turn * s->step, s->step, ahead);
  }
  for (s = streams; s < end; s++)
    move_lines(totals, s, s >= written, taken * s->step, s->bytes - taken * s->step, ahead);
  return add_lanes(totals);
}

static uint32_t move_share(const mover *self, int thread) {
  return self->order.ahead ? move(self, thread, self->order.ahead) : move(self, thread, 0);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the contenders share this signature. */
static bench_problem run(void *state, double *answers) {
  (void)answers;
  const mover *self = state;
  uint32_t total = 0;
  if (self->threads == 1) {
    total = move_share(self, 0);
  } else {
#pragma omp parallel for schedule(static) num_threads(self->threads) reduction(+ : total)
    for (int thread = 0; thread < self->threads; thread++) total += move_share(self, thread);
  }
  return total == self->expected ? NULL : "the loop did not read every word once";
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the contenders share this signature. */
static bench_problem check_writes(void *state, double *answers) {
  (void)answers;
  const mover *self = state;
  uint32_t differences = 0;
  for (int a = self->nread; a < self->narrays; a++) {
    const uint32_t *words = (const uint32_t *)self->arrays[a].at;
    for (int64_t i = 0; i < self->arrays[a].bytes / 4; i++) differences |= words[i] ^ MARK;
  }
  return differences ? "the loop did not write every word" : NULL;
}

static void take_arrays(bench_trial *trial, mover *self, bench_array *const *arrays) {
  for (int i = 0; i < bench_length(arrays); i++) {
    const int64_t used = bench_used_bytes(arrays[i]);
    const int64_t bytes = (used + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES;
    if (self->narrays == BENCH_MAX_ARRAYS) bench_fail(trial, "too many arrays for the floor");
    self->arrays[self->narrays++] = (stream){arrays[i]->data, bytes};
    if (bytes > self->longest) self->longest = bytes;
    trial->bytes += used;
  }
}

static uint32_t expected_total(const mover *self) {
  uint32_t total = 0;
  for (int a = 0; a < self->nread; a++) {
    const uint32_t *words = (const uint32_t *)self->arrays[a].at;
    for (int64_t i = 0; i < self->arrays[a].bytes / 4; i++) total += words[i];
  }
  return total;
}

void bench_enter_floor_of(bench_trial *trial, bench_array *const *reads,
                          bench_array *const *writes) {
  mover self = {.threads = trial->data.threads, .nread = bench_length(reads)};
  trial->bytes = 0;
  take_arrays(trial, &self, reads);
  take_arrays(trial, &self, writes);
  if (bench_memory(trial) == TALLY_DEVICE) {
    bench_enter_copies(trial);
    return;
  }
  if (!bench_trial_wants(trial, "floor")) return;
  self.expected = expected_total(&self);
  for (int i = 0; i < BENCH_COUNT(orders); i++) {
    if (orders[i].sections > 1 && self.narrays > FEW_ARRAYS) continue;
    self.order = orders[i];
    bench_trial_enter(trial, &(bench_entry){"floor", orders[i].name, run, BENCH_KEEP(trial, self),
                                            .digest = check_writes, .outputs = writes,
                                            .no_answers = true});
  }
}
