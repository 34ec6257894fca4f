#include "api/steps/overlap.h"

#include "base/error.h"
#include "layout/overlap/sieve.h"
#include "ops/columns.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct check {
  tally_step_job *job;
  tally_error *error;
} check;

/* A member's view, with the extents that the step reads or may write. */
typedef struct view {
  const char *data;
  int size, ndims;
  int64_t extent[TALLY_MAX_DIMS];
  const int64_t *strides;
} view;

static view view_of(const tally_step_job *job, const tally_member *member) {
  static const int64_t word = sizeof *job->numbers;
  const int64_t elements = job->from->elements;
  if (member->written && !job->to)
    return (view){(const char *)job->numbers,
                  (int)word,
                  1,
                  {job->capacity < elements ? job->capacity : elements},
                  &word};
  const tally_schema *schema = member->written ? &job->to->schema : &job->from->schema;
  const tally_box from = tally_blocks_box(job->from, member->record);
  const tally_box box = member->written ? tally_steps_target(job, member->record) : from;
  view made = {tally_box_data(&box, schema->ndims, member->column),
               tally_type_size(schema->columns[member->column].type),
               schema->ndims,
               {0},
               tally_box_strides(&box, schema->ndims, member->column)};
  for (int d = 0; d < made.ndims; d++) made.extent[d] = box.extent[d];
  if (box.count > from.count) made.extent[0] = from.count; /* more room than can be needed */
  return made;
}

static tally_lattice lattice_of(const void *user, const tally_member *member) {
  const view v = view_of(((const check *)user)->job, member);
  return tally_lattice_of(v.data, v.size, v.ndims, v.extent, v.strides);
}

/* Whether a compaction's output passes through the elements of a view in their order. */
static bool retraces(const view *written, const view *read) {
  if (written->extent[0] == 1) return true;
  int64_t stride = written->strides[0];
  for (int d = read->ndims - 1; d >= 0; d--) {
    if (read->extent[d] > 1 && read->strides[d] != stride) return false;
    stride = tally_wrap_mul(stride, read->extent[d]);
  }
  return true;
}

static bool is_copied(const tally_step_job *job, int32_t column) {
  for (int32_t w = 0; w < job->nwrites; w++)
    if (job->writes[w].source == column) return true;
  return false;
}

static bool is_in_place(const tally_step_job *job, const tally_member *a, const tally_member *b) {
  if (!job->to || b->written || a->record != b->record) return false;
  const view written = view_of(job, a);
  const view read = view_of(job, b);
  if (written.data != read.data || written.size != read.size) return false;
  /* Columns are compacted one after another, so none may land on another that is copied. */
  if (job->kind == TALLY_COMPACT)
    return retraces(&written, &read) &&
           (job->writes[a->column].source == b->column || !is_copied(job, b->column));
  for (int d = 0; d < read.ndims; d++)
    if (read.extent[d] > 1 && read.strides[d] != written.strides[d]) return false;
  return true;
}

typedef struct name {
  char text[160];
} name;

static name name_of(const tally_step_job *job, const tally_member *member) {
  name made = {"`numbers`"};
  const tally_blocks *blocks = member->written ? job->to : job->from;
  if (blocks)
    (void)snprintf(made.text, sizeof made.text, "%s column '%.100s' of block %" PRId64,
                   member->written ? "output" : "input",
                   blocks->schema.columns[member->column].name,
                   tally_blocks_box(job->from, member->record).number);
  return made;
}

static tally_status judge(const void *user, const tally_member *a, const tally_member *b) {
  const check *c = user;
  if (is_in_place(c->job, a, b)) {
    c->job->in_place = true;
    return TALLY_OK;
  }
  const tally_lattice of_a = lattice_of(c, a);
  const tally_lattice of_b = lattice_of(c, b);
  const tally_verdict verdict = tally_lattices_meet(&of_a, &of_b);
  if (verdict == TALLY_APART) return TALLY_OK;
  const name first = name_of(c->job, a);
  const name second = name_of(c->job, b);
  return TALLY_FAIL(c->error, TALLY_ERROR_ARGUMENT, "%s %s %s%s", first.text,
                    tally_verdict_verb(verdict), second.text,
                    b->written || !c->job->to
                        ? ""
                        : "; only the very same view of the same block can be written in place");
}

static tally_status add_member(const check *c, tally_members *set, tally_member member) {
  const tally_lattice lattice = lattice_of(c, &member);
  member.addresses = tally_lattice_shadow(&lattice, 0);
  set->list[set->count++] = member;
  const tally_verdict verdict = member.written ? tally_lattice_meets_itself(&lattice) : TALLY_APART;
  if (verdict == TALLY_APART) return TALLY_OK;
  const name own = name_of(c->job, &member);
  return TALLY_FAIL(c->error, TALLY_ERROR_ARGUMENT, "%s %s itself", own.text,
                    tally_verdict_verb(verdict));
}

static tally_status list_written(const check *c, tally_members *set) {
  const tally_step_job *job = c->job;
  if (!job->to) return add_member(c, set, (tally_member){.written = true});
  for (int32_t w = 0; w < job->nwrites; w++)
    for (int64_t r = 0; r < job->from->count; r++)
      if (tally_steps_target(job, r).count)
        TALLY_TRY(add_member(c, set, (tally_member){.record = r, .column = w, .written = true}));
  return TALLY_OK;
}

static void list_read(const check *c, tally_members *set) {
  const tally_step_job *job = c->job;
  bool read[TALLY_MAX_COLUMNS] = {0};
  for (const tally_input *input = job->plan->inputs; input < job->plan->inputs + job->plan->ninputs;
       input++)
    read[input->column] = !input->declared.fill;
  for (int32_t w = 0; w < job->nwrites; w++)
    if (job->writes[w].source != TALLY_NONE) read[job->writes[w].source] = true;
  for (int32_t column = 0; column < job->from->schema.ncolumns; column++)
    for (int64_t r = 0; read[column] && r < job->from->count; r++)
      add_member(c, set, (tally_member){.record = r, .column = column});
}

int64_t tally_overlap_bytes(const tally_step_job *job) {
  const int64_t copied = job->kind == TALLY_COMPACT ? job->nwrites : 0;
  const int64_t views = job->from->count * (job->plan->ninputs + copied + job->nwrites) + 1;
  return views * (int64_t)sizeof(tally_member);
}

tally_status tally_check_overlap(tally_step_job *job, void *scratch, tally_error *error) {
  const check c = {job, error};
  const tally_sieve sieve = {lattice_of, judge, &c};
  tally_members written = {scratch, 0};
  TALLY_TRY(list_written(&c, &written));
  tally_members read = {written.list + written.count, 0};
  list_read(&c, &read);
  TALLY_TRY(tally_sieve_within(&sieve, written));
  return tally_sieve_between(&sieve, written, read);
}
