/* Searches and compaction on the CPU.
 *
 * The condition is evaluated once, into a mark for each element. So counts can be checked before
 * anything is written, and a column may be overwritten whatever the condition read. */
#include "host/calls/steps/call.h"

enum {
  /* A search's first round, in elements for each thread: about 10 us. Each later one doubles what
   * has been searched, until it is a shared round or an eighth of that. A round ends only when
   * every thread before the find has finished its share, so long ones would waste the others. */
  FIRST_ROUND = 1 << 15,
  LATE_SHARE = 8,
  /* Elements of one column that are compacted before the next, so that structs stay in cache. */
  PACKED_RUN = 4096,
  /* Elements that a thread marks and then compacts while they are in its caches. With one round for
   * all, keeping half of 12 M doubles took 2.5 times the floor. */
  COMPACTED_ROUND = 1 << 15,
  /* The same for each of several threads, which wait for each other twice a round. */
  SHARED_ROUND = 1 << 18
};

/* A thread's share of some elements, numbered among those of all blocks. It starts on a word of
 * marks if the whole does. */
static tally_share share_of(const tally_steps_call *call, tally_share all, int32_t part) {
  const int64_t words = tally_ceil_div(all.end - all.first, TALLY_MARK_BITS);
  const int64_t end =
      all.first + tally_share_start(words, part + 1, call->team.size) * TALLY_MARK_BITS;
  return (tally_share){all.first +
                           tally_share_start(words, part, call->team.size) * TALLY_MARK_BITS,
                       tally_min(end, all.end)};
}

/* The condition's bytes at the tile, if it is just a packed column of them. Otherwise NULL. */
static const char *flags_of(const tally_steps_thread *thread) {
  const tally_plan *plan = thread->evaluator.plan;
  const tally_node *filter = &plan->nodes[plan->filter];
  if (filter->op != TALLY_OP_LOAD ||
      tally_type_size(plan->inputs[filter->source].declared.type) != 1)
    return NULL;
  return thread->inputs[filter->source].packed ? thread->inputs[filter->source].start : NULL;
}

/* Takes the last task from the program if it is the condition, and a kernel of marks can do it. */
static void take_comparison(tally_steps_thread *thread) {
  tally_task_list *program = &thread->evaluator.program;
  const tally_plan *plan = thread->evaluator.plan;
  const tally_op op = plan->nodes[plan->filter].op;
  thread->mark = thread->call->kernels->mark[TALLY_OP_INE];
  if (!program->count || (int)op >= TALLY_NOPS || !thread->call->kernels->mark[op]) return;
  const tally_task *last = &program->tasks[program->count - 1];
  if (last->out != tally_slot(&thread->evaluator, plan->slot_of[plan->filter])) return;
  thread->comparison = last;
  thread->mark = thread->call->kernels->mark[op];
  program->count--;
}

/* Returns false if a callback has failed. */
TALLY_INLINE bool mark_tile(tally_steps_thread *thread, uint64_t *marks) {
  static const tally_word zeros[TALLY_GROUP];
  if (!tally_steps_evaluate(thread)) return false;
  const tally_task *task = thread->comparison;
  const tally_word *const *at = thread->evaluator.at;
  const tally_comparison test = {task ? at[task->operand[0]] : tally_steps_mask(thread),
                                 task ? at[task->operand[1]] : zeros,
                                 task ? task->advance[0] : TALLY_GROUP,
                                 task ? task->advance[1] : 0,
                                 thread->tile.count,
                                 {thread->pieces, thread->pieces + thread->npieces}};
  thread->mark(marks, &test);
  return true;
}

/* Marks a long piece of a row by sliding the tile at hand through `streams` parts of it in turn.
 * Returns its length, or 0 if the row is too short. */
static int64_t mark_row(tally_steps_thread *thread, int64_t most) {
  const tally_steps_call *call = thread->call;
  const tally_step_tile *tile = &thread->tile;
  const int64_t length = tile->count;
  const int64_t streams = call->streams;
  const int64_t row = tally_min(tile->nest->extent[0] - tile->at[0], most);
  const int64_t part = row / (streams * length) * length;
  if (call->indexed || length != tile->extent[0] || length % TALLY_MARK_BITS) return 0;
  if (flags_of(thread)) {
    call->kernels->mark_bytes(thread->marks, flags_of(thread), streams * part);
    return streams * part;
  }
  for (int64_t step = 0, at = 0; step < part; step += length)
    for (int64_t next = step; next < streams * part; next += part) {
      tally_steps_slide(thread, 0, next - at);
      at = next;
      mark_tile(thread, thread->marks + at / TALLY_MARK_BITS);
    }
  return streams * part;
}

/* Marks the next elements of a range that is not empty, and moves the range on. The marks are in
 * the thread, and there are none if a callback has failed. */
static tally_marked mark_next(tally_steps_thread *thread, tally_share *left) {
  const tally_steps_call *call = thread->call;
  const tally_block_info *info = &thread->block.from;
  if (left->first == info->start + info->count) tally_steps_enter(thread, thread->block.number + 1);
  const int64_t most = tally_min(left->end - left->first, TALLY_MARKED_RUN);
  const int64_t tile = thread->block.nest.extent[0] > call->tile ? call->row_tile : call->tile;
  tally_steps_take_run(thread, left->first - info->start, tally_min(most, tile));
  int64_t count = mark_row(thread, most);
  if (count == 0 && mark_tile(thread, thread->marks)) count = thread->tile.count;
  left->first = count ? left->first + count : left->end;
  return (tally_marked){thread->marks, 0, count};
}

/* The elements of one round, which the threads share. */
typedef struct search {
  const tally_steps_call *call;
  tally_share round;
} search;

/* The first round starts the threads. */
static tally_steps_thread *enter_share(const search *s, int32_t part, tally_share mine) {
  tally_steps_thread *thread = s->round.first ? tally_steps_thread_at(s->call, part)
                                              : tally_steps_thread_start(s->call, part);
  if (!s->round.first) take_comparison(thread);
  tally_steps_enter(thread, tally_blocks_find(s->call->job->from, mine.first));
  return thread;
}

/* ---- The first ---- */

static void search_part(void *data, int32_t part) {
  const search *s = data;
  tally_share left = share_of(s->call, s->round, part);
  tally_steps_thread *thread = enter_share(s, part, left);
  while (left.first < left.end) {
    const int64_t first = left.first;
    const tally_marked tile = mark_next(thread, &left);
    for (int64_t w = 0; w * TALLY_MARK_BITS < tile.count; w++) {
      if (!tile.marks[w]) continue;
      thread->found = first + w * TALLY_MARK_BITS + __builtin_ctzll(tile.marks[w]);
      return;
    }
  }
}

/* A callback's failure beyond the find is forgotten, since one thread would not have met it. */
static bool take_find(const tally_steps_call *call) {
  int64_t *found = call->job->found;
  for (int32_t part = 0; part < call->team.size; part++) {
    tally_steps_thread *thread = tally_steps_thread_at(call, part);
    if (*found != TALLY_NONE)
      thread->evaluator.error.column = NULL;
    else if (tally_evaluator_failed(&thread->evaluator))
      return true;
    else
      *found = thread->found;
  }
  return *found != TALLY_NONE;
}

void tally_host_find_first(tally_steps_call *call) {
  const int64_t elements = call->job->from->elements;
  search s = {call};
  do {
    const int64_t searched = s.round.end;
    const int64_t most = tally_max((int64_t)SHARED_ROUND * call->team.size, searched / LATE_SHARE);
    const int64_t end =
        searched + (searched ? tally_min(searched, most) : (int64_t)FIRST_ROUND * call->team.size);
    s.round = (tally_share){s.round.end, tally_min(end, elements)};
    tally_team_run(&call->team, search_part, &s);
  } while (!take_find(call) && s.round.end < elements);
}

/* ---- All of them ---- */

/* Puts a tile's marks at element `first`. No later mark has been set yet. */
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

static int64_t count_marks(const tally_steps_call *call, tally_share elements) {
  return call->kernels->count(
      (tally_marked){call->marks, elements.first, elements.end - elements.first});
}

static void mark_part(void *data, int32_t part) {
  const search *s = data;
  const tally_share mine = share_of(s->call, s->round, part);
  tally_steps_thread *thread = enter_share(s, part, mine);
  for (tally_share left = mine; left.first < left.end;) {
    const int64_t first = left.first;
    append_marks(s->call->marks, first, mark_next(thread, &left));
  }
  if (s->call->job->kind == TALLY_FIND_ALL && !tally_evaluator_failed(&thread->evaluator))
    thread->found = count_marks(s->call, mine);
}

static void list_part(void *data, int32_t part) {
  const search *s = data;
  const tally_steps_call *call = s->call;
  const tally_share mine = share_of(call, s->round, part);
  int64_t *to = call->job->numbers;
  for (int32_t p = 0; p < part; p++) to += tally_steps_thread_at(call, p)->found;
  call->kernels->list(to, tally_steps_thread_at(call, part)->found,
                      (tally_marked){call->marks, mine.first, mine.end - mine.first});
}

void tally_host_find_all(tally_steps_call *call) {
  const tally_step_job *job = call->job;
  search s = {call, {0, job->from->elements}};
  tally_team_run(&call->team, mark_part, &s);
  if (tally_steps_failed(call)) return;
  for (int32_t p = 0; p < call->team.size; p++)
    *job->found += tally_steps_thread_at(call, p)->found;
  if (*job->found && *job->found <= job->capacity) tally_team_run(&call->team, list_part, &s);
}

/* ---- Compaction ---- */

static tally_share within(tally_share elements, const tally_block_info *info) {
  return (tally_share){tally_max(elements.first, info->start),
                       tally_min(elements.end, info->start + info->count)};
}

static void pack_row(const tally_steps_thread *thread, const tally_step_tile *row, int32_t write,
                     int64_t rank, int64_t kept, tally_marked marked) {
  const tally_step_job *job = thread->call->job;
  const tally_tiled_block *block = &thread->block;
  const int32_t source = job->writes[write].source;
  const int64_t *strides = tally_block_strides(&block->from, job->plan->ndims, source);
  const int64_t to_stride = *tally_block_strides(&block->to, 1, write);
  const int64_t from_stride = strides[block->nest.dimension[0]];
  const tally_packing packing = {(char *)tally_block_data(&block->to, 1, write) + rank * to_stride,
                                 tally_block_data(&block->from, job->plan->ndims, source) +
                                     tally_nest_offset(row->nest, row->at, strides),
                                 to_stride,
                                 from_stride,
                                 kept,
                                 marked};
  thread->call->kernels->pack[tally_size_class(job->writes[write].type)](&packing);
}

/* Compacts some elements of some columns of the thread's block. The block's count in `found`
 * includes the elements before `counted`. */
static void pack(const tally_steps_thread *thread, tally_share elements, tally_share columns,
                 int64_t counted) {
  const tally_steps_call *call = thread->call;
  const tally_tiled_block *block = &thread->block;
  if (columns.first == columns.end) return;
  int64_t rank = call->job->found[block->from.number] -
                 count_marks(call, (tally_share){elements.first, counted});
  for (int64_t at = elements.first; at < elements.end;) {
    tally_step_tile row;
    tally_consecutive_tile(&row, &block->nest, at - block->from.start,
                           tally_min(elements.end - at, PACKED_RUN));
    const tally_marked marked = {call->marks, at, row.extent[0]};
    const int64_t kept = call->kernels->count(marked);
    for (int64_t w = columns.first; kept && w < columns.end; w++)
      pack_row(thread, &row, (int32_t)w, rank, kept, marked);
    rank += kept;
    at += marked.count;
  }
}

/* In place, a thread would overwrite what the one before it has yet to read, so threads share the
 * columns of a block and not its elements. */
static void pack_part(void *data, int32_t part) {
  const search *s = data;
  const tally_step_job *job = s->call->job;
  tally_steps_thread *thread = tally_steps_thread_at(s->call, part);
  for (tally_share left = share_of(s->call, s->round, part); left.first < left.end;) {
    tally_steps_enter(thread, tally_blocks_find(job->from, left.first));
    const tally_share all = within(s->round, &thread->block.from);
    const tally_share mine = within(left, &thread->block.from);
    const tally_share columns = {
        tally_items_before(job->nwrites, mine.first - all.first, all.end - all.first),
        tally_items_before(job->nwrites, mine.end - all.first, all.end - all.first)};
    pack(thread, job->in_place ? all : mine,
         job->in_place ? columns : (tally_share){0, job->nwrites}, all.end);
    left.first = mine.end;
  }
}

static void count_round(const search *s) {
  const tally_step_job *job = s->call->job;
  const int64_t last = tally_blocks_find(job->from, s->round.end - 1);
  for (int64_t r = tally_blocks_find(job->from, s->round.first); r <= last; r++) {
    const tally_block_info info = tally_blocks_info(job->from, r);
    job->found[info.number] += count_marks(s->call, within(s->round, &info));
  }
}

/* If a callback may fail or an output may be too small, everything is marked in one round before
 * anything is written, so that a failure loses no input. */
void tally_host_compact(tally_steps_call *call) {
  const tally_step_job *job = call->job;
  const int64_t elements = job->from->elements;
  const bool is_safe = !call->indexed && tally_steps_have_room(job);
  const int64_t round =
      call->team.size == 1 ? COMPACTED_ROUND : (int64_t)SHARED_ROUND * call->team.size;
  const int64_t most = is_safe ? round : elements;
  for (search s = {call}; s.round.end < elements;) {
    s.round = (tally_share){s.round.end, tally_min(s.round.end + most, elements)};
    tally_team_run(&call->team, mark_part, &s);
    if (tally_steps_failed(call)) return;
    count_round(&s);
    if (!is_safe && tally_steps_overfull(job) != TALLY_NONE) return;
    tally_team_run(&call->team, pack_part, &s);
  }
}
