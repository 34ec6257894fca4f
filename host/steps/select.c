/* Searches and compaction on the CPU.
 *
 * The condition is evaluated once, into a mark for each element. So counts can be checked before
 * anything is written, and a column may be overwritten whatever the condition read. */
#include "host/steps/stepper.h"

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

/* Consecutive elements, among those of all blocks. */
typedef struct range {
  int64_t first, end;
} range;

/* A part's share of them. It starts on a word of marks if the whole does. */
static range share_of(const tally_steps_call *call, range all, int32_t part) {
  const int64_t words = (all.end - all.first + TALLY_MARK_BITS - 1) / TALLY_MARK_BITS;
  const int64_t end =
      all.first + tally_share_start(words, part + 1, call->team.size) * TALLY_MARK_BITS;
  return (range){all.first + tally_share_start(words, part, call->team.size) * TALLY_MARK_BITS,
                 end < all.end ? end : all.end};
}

/* The condition's bytes at the brick, if it is just a packed column of them. Otherwise NULL. */
static const char *flags_of(const tally_stepper *stepper) {
  const tally_plan *plan = stepper->evaluator.plan;
  const tally_node *filter = &plan->nodes[plan->filter];
  if (filter->op != TALLY_OP_LOAD ||
      tally_type_size(plan->inputs[filter->source].declared.type) != 1)
    return NULL;
  return stepper->inputs[filter->source].packed ? stepper->inputs[filter->source].start : NULL;
}

/* Takes the last task from the program if it is the condition, and a kernel of marks can do it. */
static void take_comparison(tally_stepper *stepper) {
  tally_task_list *program = &stepper->evaluator.program;
  const tally_plan *plan = stepper->evaluator.plan;
  const tally_op op = plan->nodes[plan->filter].op;
  stepper->mark = stepper->call->kernels->mark[TALLY_OP_INE];
  if (!program->count || (int)op >= TALLY_NOPS || !stepper->call->kernels->mark[op]) return;
  const tally_task *last = &program->tasks[program->count - 1];
  if (last->out != tally_slot(&stepper->evaluator, plan->slot_of[plan->filter])) return;
  stepper->comparison = last;
  stepper->mark = stepper->call->kernels->mark[op];
  program->count--;
}

/* Returns false if a callback has failed. */
TALLY_INLINE bool mark_brick(tally_stepper *stepper, uint64_t *marks) {
  static const tally_word zeros[TALLY_GROUP];
  if (!tally_stepper_evaluate(stepper)) return false;
  const tally_task *task = stepper->comparison;
  const tally_word *const *at = stepper->evaluator.at;
  const tally_test test = {task ? at[task->operand[0]] : tally_stepper_mask(stepper),
                           task ? at[task->operand[1]] : zeros,
                           task ? task->advance[0] : TALLY_GROUP,
                           task ? task->advance[1] : 0,
                           stepper->brick.count,
                           {stepper->pieces, stepper->pieces + stepper->npieces}};
  stepper->mark(marks, &test);
  return true;
}

/* Marks a long piece of a row with copies of the brick at hand, which take turns in `ways` parts of
 * it. Returns its length, or 0 if the row is too short. */
static int64_t mark_row(tally_stepper *stepper, int64_t most) {
  const tally_steps_call *call = stepper->call;
  const tally_brick *brick = &stepper->brick;
  const int64_t tile = brick->count;
  const int64_t ways = call->streams;
  const int64_t row = tally_min(brick->loop->extent[0] - brick->at[0], most);
  const int64_t part = row / (ways * tile) * tile;
  if (call->indexed || tile != brick->extent[0] || tile % TALLY_MARK_BITS) return 0;
  if (flags_of(stepper)) {
    call->kernels->mark_bytes(stepper->marks, flags_of(stepper), ways * part);
    return ways * part;
  }
  for (int64_t step = 0, at = 0; step < part; step += tile)
    for (int64_t next = step; next < ways * part; next += part) {
      tally_stepper_slide(stepper, 0, next - at);
      at = next;
      mark_brick(stepper, stepper->marks + at / TALLY_MARK_BITS);
    }
  return ways * part;
}

/* Marks the next elements of a range that is not empty, and moves the range on. The marks are in
 * the stepper, and there are none if a callback has failed. */
static tally_marked mark_next(tally_stepper *stepper, range *left) {
  const tally_steps_call *call = stepper->call;
  const tally_box *box = &stepper->wall.from;
  if (left->first == box->start + box->count)
    tally_stepper_enter(stepper, stepper->wall.record + 1);
  const int64_t most = tally_min(left->end - left->first, TALLY_MARKED_RUN);
  const int64_t tile = stepper->wall.loop.extent[0] > call->tile ? call->row_tile : call->tile;
  tally_stepper_take_run(stepper, left->first - box->start, tally_min(most, tile));
  int64_t count = mark_row(stepper, most);
  if (count == 0 && mark_brick(stepper, stepper->marks)) count = stepper->brick.count;
  left->first = count ? left->first + count : left->end;
  return (tally_marked){stepper->marks, 0, count};
}

/* Some of a call's elements, which its parts share. */
typedef struct search {
  const tally_steps_call *call;
  range round;
} search;

/* The first round starts the steppers. */
static tally_stepper *enter_share(const search *s, int32_t part, range mine) {
  tally_stepper *stepper =
      s->round.first ? tally_stepper_of(s->call, part) : tally_stepper_start(s->call, part);
  if (!s->round.first) take_comparison(stepper);
  tally_stepper_enter(stepper, tally_blocks_find(s->call->job->from, mine.first));
  return stepper;
}

/* ---- The first ---- */

static void search_part(void *data, int32_t part) {
  const search *s = data;
  range left = share_of(s->call, s->round, part);
  tally_stepper *stepper = enter_share(s, part, left);
  while (left.first < left.end) {
    const int64_t first = left.first;
    const tally_marked tile = mark_next(stepper, &left);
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
  for (int32_t part = 0; part < call->team.size; part++) {
    tally_stepper *stepper = tally_stepper_of(call, part);
    if (*found != TALLY_NONE)
      stepper->evaluator.error.column = NULL;
    else if (tally_evaluator_failed(&stepper->evaluator))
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
    const int64_t searched = s.round.end;
    const int64_t most = tally_max((int64_t)SHARED_ROUND * call->team.size, searched / LATE_SHARE);
    const int64_t end =
        searched + (searched ? tally_min(searched, most) : (int64_t)FIRST_ROUND * call->team.size);
    s.round = (range){s.round.end, end < elements ? end : elements};
    tally_team_run(&call->team, search_part, &s);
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

static int64_t count_marks(const tally_steps_call *call, range elements) {
  return call->kernels->count(
      (tally_marked){call->marks, elements.first, elements.end - elements.first});
}

static void mark_part(void *data, int32_t part) {
  const search *s = data;
  const range mine = share_of(s->call, s->round, part);
  tally_stepper *stepper = enter_share(s, part, mine);
  for (range left = mine; left.first < left.end;) {
    const int64_t first = left.first;
    append_marks(s->call->marks, first, mark_next(stepper, &left));
  }
  if (s->call->job->kind == TALLY_FIND_ALL && !tally_evaluator_failed(&stepper->evaluator))
    stepper->found = count_marks(s->call, mine);
}

static void list_part(void *data, int32_t part) {
  const search *s = data;
  const tally_steps_call *call = s->call;
  const range mine = share_of(call, s->round, part);
  int64_t *to = call->job->numbers;
  for (int32_t p = 0; p < part; p++) to += tally_stepper_of(call, p)->found;
  call->kernels->list(to, tally_stepper_of(call, part)->found,
                      (tally_marked){call->marks, mine.first, mine.end - mine.first});
}

void tally_host_find_all(tally_steps_call *call) {
  const tally_step_job *job = call->job;
  search s = {call, {0, job->from->elements}};
  tally_team_run(&call->team, mark_part, &s);
  if (tally_steps_failed(call)) return;
  for (int32_t p = 0; p < call->team.size; p++) *job->found += tally_stepper_of(call, p)->found;
  if (*job->found && *job->found <= job->capacity) tally_team_run(&call->team, list_part, &s);
}

/* ---- Compaction ---- */

static range within(range elements, const tally_box *box) {
  return (range){tally_max(elements.first, box->start),
                 tally_min(elements.end, box->start + box->count)};
}

static void pack_row(const tally_stepper *stepper, const tally_brick *row, int32_t write,
                     int64_t rank, int64_t kept, tally_marked span) {
  const tally_step_job *job = stepper->call->job;
  const tally_wall *wall = &stepper->wall;
  const int32_t source = job->writes[write].source;
  const int64_t *strides = tally_box_strides(&wall->from, job->plan->ndims, source);
  const int64_t to_stride = *tally_box_strides(&wall->to, 1, write);
  const int64_t from_stride = strides[wall->loop.dimension[0]];
  const tally_packing packing = {(char *)tally_box_data(&wall->to, 1, write) + rank * to_stride,
                                 tally_box_data(&wall->from, job->plan->ndims, source) +
                                     tally_brick_offset(row, strides),
                                 to_stride,
                                 from_stride,
                                 kept,
                                 span};
  stepper->call->kernels->pack[tally_size_class(job->writes[write].type)](&packing);
}

/* Compacts some elements of some columns of the stepper's block, which is counted up to `counted`.
 */
static void pack(const tally_stepper *stepper, range elements, range columns, int64_t counted) {
  const tally_steps_call *call = stepper->call;
  const tally_wall *wall = &stepper->wall;
  if (columns.first == columns.end) return;
  int64_t rank =
      call->job->found[wall->from.number] - count_marks(call, (range){elements.first, counted});
  for (int64_t at = elements.first; at < elements.end;) {
    tally_brick row;
    tally_run_brick(&row, &wall->loop, at - wall->from.start,
                    tally_min(elements.end - at, PACKED_RUN));
    const tally_marked span = {call->marks, at, row.extent[0]};
    const int64_t kept = call->kernels->count(span);
    for (int64_t w = columns.first; kept && w < columns.end; w++)
      pack_row(stepper, &row, (int32_t)w, rank, kept, span);
    rank += kept;
    at += span.count;
  }
}

/* In place, a thread would overwrite what the one before it has yet to read, so threads share the
 * columns of a block and not its elements. */
static void pack_part(void *data, int32_t part) {
  const search *s = data;
  const tally_step_job *job = s->call->job;
  tally_stepper *stepper = tally_stepper_of(s->call, part);
  for (range left = share_of(s->call, s->round, part); left.first < left.end;) {
    tally_stepper_enter(stepper, tally_blocks_find(job->from, left.first));
    const range all = within(s->round, &stepper->wall.from);
    const range mine = within(left, &stepper->wall.from);
    const range columns = {
        tally_things_before(job->nwrites, mine.first - all.first, all.end - all.first),
        tally_things_before(job->nwrites, mine.end - all.first, all.end - all.first)};
    pack(stepper, job->in_place ? all : mine, job->in_place ? columns : (range){0, job->nwrites},
         all.end);
    left.first = mine.end;
  }
}

static void count_round(const search *s) {
  const tally_step_job *job = s->call->job;
  const int64_t last = tally_blocks_find(job->from, s->round.end - 1);
  for (int64_t r = tally_blocks_find(job->from, s->round.first); r <= last; r++) {
    const tally_box box = tally_blocks_box(job->from, r);
    job->found[box.number] += count_marks(s->call, within(s->round, &box));
  }
}

/* It takes one round if anything can still go wrong, so that no input is lost. */
void tally_host_compact(tally_steps_call *call) {
  const tally_step_job *job = call->job;
  const int64_t elements = job->from->elements;
  const bool is_safe = !call->indexed && tally_steps_have_room(job);
  const int64_t round =
      call->team.size == 1 ? COMPACTED_ROUND : (int64_t)SHARED_ROUND * call->team.size;
  const int64_t most = is_safe ? round : elements;
  for (search s = {call}; s.round.end < elements;) {
    s.round = (range){s.round.end, tally_min(s.round.end + most, elements)};
    tally_team_run(&call->team, mark_part, &s);
    if (tally_steps_failed(call)) return;
    count_round(&s);
    if (!is_safe && tally_steps_overfull(job) != TALLY_NONE) return;
    tally_team_run(&call->team, pack_part, &s);
  }
}
