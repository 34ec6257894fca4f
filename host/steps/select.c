/* Searches and compaction on the CPU.
 *
 * The condition is evaluated once, into a mark for each element. So the counts are known before
 * anything is written, and a column may be overwritten whatever the condition read. */
#include "host/steps/stepper.h"

enum {
  /* A search's first round, in elements for each thread: about 10 us. Later ones double what has
   * been searched, so threads overrun a find by at most its own distance. */
  FIRST_ROUND = 1 << 15,
  /* Elements of one column that are compacted before the next, so that structs stay in cache. */
  PACKED_RUN = 1024
};

/* Consecutive elements, among those of all blocks. */
typedef struct range {
  int64_t first, end;
} range;

/* A part's share of them. It starts on a word of marks if the whole does. */
static range share_of(const tally_steps_call *call, range all, int32_t part) {
  const int64_t words = (all.end - all.first + TALLY_MARK_BITS - 1) / TALLY_MARK_BITS;
  const int64_t end = all.first + tally_share(words, part + 1, call->nparts) * TALLY_MARK_BITS;
  return (range){all.first + tally_share(words, part, call->nparts) * TALLY_MARK_BITS,
                 end < all.end ? end : all.end};
}

/* Evaluates the next tile of a range that is not empty, and moves the range on. Its marks are in
 * the stepper, and there are none if a callback has failed. */
static tally_marked mark_tile(tally_stepper *stepper, range *left) {
  const tally_steps_call *call = stepper->call;
  const tally_wall *wall = &stepper->wall;
  if (left->first == wall->from.start + wall->from.count)
    tally_stepper_enter(stepper, wall->record + 1);
  const int64_t most = left->end - left->first < call->tile ? left->end - left->first : call->tile;
  const tally_brick brick = tally_run_brick(&wall->loop, left->first - wall->from.start, most);
  uint64_t *marks = (uint64_t *)stepper->narrowed;
  if (!tally_stepper_evaluate(stepper, &brick)) {
    left->first = left->end;
    return (tally_marked){marks};
  }
  call->kernels->mark(marks, tally_stepper_mask(stepper), brick.count);
  left->first += brick.count;
  return (tally_marked){marks, 0, brick.count};
}

static void enter_range(tally_stepper *stepper, range mine) {
  tally_stepper_enter(stepper, tally_steps_record_of(stepper->call->job->from, mine.first));
}

/* ---- The first ---- */

typedef struct search {
  const tally_steps_call *call;
  range round;
} search;

static void search_part(void *data, int32_t part) {
  const search *s = data;
  tally_stepper *stepper =
      s->round.first ? tally_stepper_of(s->call, part) : tally_stepper_start(s->call, part);
  range left = share_of(s->call, s->round, part);
  for (enter_range(stepper, left); left.first < left.end;) {
    const int64_t first = left.first;
    const tally_marked tile = mark_tile(stepper, &left);
    for (int64_t w = 0; w * TALLY_MARK_BITS < tile.count; w++) {
      if (!tile.marks[w]) continue;
      stepper->found = first + w * TALLY_MARK_BITS + __builtin_ctzll(tile.marks[w]);
      return;
    }
  }
}

/* A callback's failure beyond the find is forgotten, since one thread would not have met it. */
static bool take_find(const tally_steps_call *call) {
  int64_t *found = call->job->found;
  for (int32_t part = 0; part < call->nparts; part++) {
    const tally_stepper *stepper = tally_stepper_of(call, part);
    if (*found != TALLY_NONE)
      stepper->worker->failed = NULL;
    else if (stepper->worker->failed)
      return true;
    else
      *found = stepper->found;
  }
  return *found != TALLY_NONE;
}

void tally_host_find_first(tally_steps_call *call) {
  const int64_t elements = call->job->from->elements;
  search s = {call};
  do {
    const int64_t end = s.round.end ? 2 * s.round.end : (int64_t)FIRST_ROUND * call->nparts;
    s.round = (range){s.round.end, end < elements ? end : elements};
    tally_host_spread(call->host, call->nparts, search_part, &s);
  } while (!take_find(call) && s.round.end < elements);
}

/* ---- All of them ---- */

/* The words from that of `first` on hold nothing beyond it. */
static void append_marks(uint64_t *marks, int64_t first, tally_marked tile) {
  const int shift = (int)(first % TALLY_MARK_BITS);
  uint64_t *word = marks + first / TALLY_MARK_BITS;
  for (int64_t i = 0; i < tile.count; i += TALLY_MARK_BITS, word++) {
    const uint64_t next = *tile.marks++;
    *word = shift ? *word | next << shift : next;
    if (shift && tile.count - i > TALLY_MARK_BITS - shift)
      word[1] = next >> (TALLY_MARK_BITS - shift);
  }
}

static range elements_of(const tally_steps_call *call, int32_t part) {
  return share_of(call, (range){0, call->job->from->elements}, part);
}

static int64_t count_marks(const tally_steps_call *call, int64_t first, int64_t end) {
  return call->kernels->count((tally_marked){call->marks, first, end - first});
}

static void mark_part(void *data, int32_t part) {
  const tally_steps_call *call = data;
  tally_stepper *stepper = tally_stepper_start(call, part);
  const range mine = elements_of(call, part);
  range left = mine;
  for (enter_range(stepper, left); left.first < left.end;) {
    const int64_t first = left.first;
    append_marks(call->marks, first, mark_tile(stepper, &left));
  }
  if (call->job->kind == TALLY_FIND_ALL && !stepper->worker->failed)
    stepper->found = count_marks(call, mine.first, mine.end);
}

static void list_part(void *data, int32_t part) {
  const tally_steps_call *call = data;
  const range mine = elements_of(call, part);
  int64_t *to = call->job->numbers;
  for (int32_t p = 0; p < part; p++) to += tally_stepper_of(call, p)->found;
  call->kernels->list(to, to + tally_stepper_of(call, part)->found,
                      (tally_marked){call->marks, mine.first, mine.end - mine.first});
}

/* Compacts some elements of some columns of the stepper's block. */
static void pack(const tally_stepper *stepper, range elements, range columns) {
  const tally_steps_call *call = stepper->call;
  const tally_wall *wall = &stepper->wall;
  if (elements.first == elements.end || columns.first == columns.end || !wall->to.count) return;
  int64_t rank = count_marks(call, wall->from.start, wall->from.start + elements.first);
  for (int64_t at = elements.first; at < elements.end;) {
    const int64_t most = elements.end - at < PACKED_RUN ? elements.end - at : PACKED_RUN;
    const tally_brick brick = tally_run_brick(&wall->loop, at, most);
    const tally_marked row = {call->marks, wall->from.start + at, brick.extent[0]};
    const int64_t kept = call->kernels->count(row);
    for (int32_t w = (int32_t)columns.first; kept && w < columns.end; w++) {
      const tally_write *write = &call->job->writes[w];
      const tally_plane from =
          tally_brick_plane(&brick, &wall->from, call->job->plan->ndims, write->source, 0);
      const int64_t stride = *tally_box_strides(&wall->to, 1, w);
      call->kernels->pack[tally_size_class(write->type)]((char *)tally_box_data(&wall->to, 1, w) +
                                                             rank * stride,
                                                         stride, from.start, from.stride, row);
    }
    rank += kept;
    at += row.count;
  }
}

static int64_t count_elements(const tally_stepper *stepper) { return stepper->wall.from.count; }
static int64_t count_columns(const tally_stepper *stepper) { return stepper->call->job->nwrites; }

static void pack_elements(tally_stepper *stepper, int64_t first, int64_t end) {
  pack(stepper, (range){first, end}, (range){0, count_columns(stepper)});
}

static void pack_columns(tally_stepper *stepper, int64_t first, int64_t end) {
  pack(stepper, (range){0, count_elements(stepper)}, (range){first, end});
}

/* In place, a thread would overwrite what the one before it has yet to read, so threads share the
 * columns of a block and not its elements. */
static void pack_part(void *data, int32_t part) {
  const tally_steps_call *call = data;
  if (call->job->in_place)
    tally_stepper_share(tally_stepper_of(call, part), part, count_columns, pack_columns);
  else
    tally_stepper_share(tally_stepper_of(call, part), part, count_elements, pack_elements);
}

void tally_host_select(tally_steps_call *call) {
  const tally_step_job *job = call->job;
  tally_host_spread(call->host, call->nparts, mark_part, call);
  if (tally_steps_failed(call)) return;
  if (job->kind == TALLY_FIND_ALL) {
    for (int32_t p = 0; p < call->nparts; p++) *job->found += tally_stepper_of(call, p)->found;
    if (*job->found && *job->found <= job->capacity)
      tally_host_spread(call->host, call->nparts, list_part, call);
    return;
  }
  for (int64_t r = 0; r < job->from->count; r++) {
    const tally_box box = tally_blocks_box(job->from, r);
    job->found[box.number] = count_marks(call, box.start, box.start + box.count);
  }
  if (tally_steps_overfull(job) == TALLY_NONE)
    tally_host_spread(call->host, call->nparts, pack_part, call);
}
