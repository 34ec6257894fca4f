/* Tells api/overlap.h which views a step reads and writes, and which of them may be written in
 * place. */
#include "api/steps/overlap.h"

#include "api/overlap.h"
#include "base/error.h"
#include "jobs/inputs.h"
#include "ops/columns.h"

#include <inttypes.h>
#include <stdio.h>

/* A member's view, with the extents that the step reads or may write. */
typedef struct view {
  const char *data;
  int size, ndims;
  int64_t extent[TALLY_MAX_DIMS];
  const int64_t *strides;
} view;

/* A member that is read has a column of `from`, or beyond those, an input that has an offset. */
static const tally_input *neighbour_of(const tally_step_job *job, const tally_member *member) {
  const int32_t beyond = member->column - job->from->schema.ncolumns;
  return member->written || beyond < 0 ? NULL : &job->plan->inputs[beyond];
}

static view view_of(const tally_step_job *job, const tally_member *member) {
  static const int64_t word = sizeof *job->numbers;
  const int64_t elements = job->from->elements;
  if (member->written && !job->to)
    return (view){
        (const char *)job->numbers, (int)word, 1, {tally_min(job->capacity, elements)}, &word};
  const tally_schema *schema = member->written ? &job->to->schema : &job->from->schema;
  const tally_block_info from = tally_blocks_info(job->from, member->record);
  const tally_block_info block =
      member->written ? tally_steps_destination(job, member->record) : from;
  const tally_input *neighbour = neighbour_of(job, member);
  const int32_t column = neighbour ? neighbour->column : member->column;
  const tally_view lies = neighbour ? tally_shifted_view(neighbour, &block, schema->ndims)
                                    : tally_block_view(&block, schema->ndims, column);
  view made = {
      lies.data, tally_type_size(schema->columns[column].type), schema->ndims, {0}, lies.strides};
  for (int d = 0; d < made.ndims; d++) made.extent[d] = block.extent[d];
  if (block.count > from.count) made.extent[0] = from.count; /* more room than can be needed */
  return made;
}

static tally_lattice lattice_of(const void *user, const tally_member *member) {
  const view v = view_of(user, member);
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

static bool is_in_place(const void *user, const tally_member *a, const tally_member *b) {
  const tally_step_job *job = user;
  if (a->record != b->record || neighbour_of(job, b)) return false;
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

static tally_view_name name_of(const void *user, const tally_member *member) {
  const tally_step_job *job = user;
  tally_view_name made = {"`numbers`"};
  const tally_blocks *blocks = member->written ? job->to : job->from;
  const tally_input *neighbour = neighbour_of(job, member);
  if (blocks)
    (void)snprintf(made.text, sizeof made.text, "%s column '%.100s' of block %" PRId64,
                   member->written ? "output"
                   : neighbour     ? "the neighbours in input"
                                   : "input",
                   blocks->schema.columns[neighbour ? neighbour->column : member->column].name,
                   tally_blocks_info(job->from, member->record).number);
  return made;
}

static tally_status list_written(const tally_overlap_check *check, tally_members *set) {
  const tally_step_job *job = check->job;
  if (!job->to) return tally_overlap_add(check, set, (tally_member){.written = true});
  for (int32_t w = 0; w < job->nwrites; w++)
    for (int64_t r = 0; r < job->from->count; r++)
      if (tally_steps_destination(job, r).count)
        TALLY_TRY(tally_overlap_add(check, set,
                                    (tally_member){.record = r, .column = w, .written = true}));
  return TALLY_OK;
}

static tally_status list_read(const tally_overlap_check *check, tally_members *set) {
  const tally_step_job *job = check->job;
  const int32_t ncolumns = job->from->schema.ncolumns;
  bool read[2 * TALLY_MAX_COLUMNS] = {0};
  for (int32_t i = 0; i < job->plan->ninputs; i++) {
    const tally_input *input = &job->plan->inputs[i];
    read[input->shifted ? ncolumns + i : input->column] = !input->declared.fill;
  }
  for (int32_t w = 0; w < job->nwrites; w++)
    if (job->writes[w].source != TALLY_NONE) read[job->writes[w].source] = true;
  for (int32_t column = 0; column < ncolumns + job->plan->ninputs; column++)
    for (int64_t r = 0; read[column] && r < job->from->count; r++)
      TALLY_TRY(tally_overlap_add(check, set, (tally_member){.record = r, .column = column}));
  return TALLY_OK;
}

static tally_status compare_views(const tally_overlap_check *check, tally_member *scratch) {
  tally_members written = {scratch, 0};
  TALLY_TRY(list_written(check, &written));
  tally_members read = {written.list + written.count, 0};
  TALLY_TRY(list_read(check, &read));
  const tally_pair_search search = tally_overlap_search(check);
  TALLY_TRY(tally_pairs_within(&search, written));
  TALLY_TRY(tally_pairs_between(&search, written, read));
  const tally_step_job *job = check->job;
  return tally_overlap_compare_arrays(check, written, (tally_members){read.list, job->from->count});
}

/* A fingerprint of all that the check of overlap depends on. */
static tally_hash fingerprint(const tally_step_job *job) {
  const tally_hash none = {0};
  const tally_hash parts[] = {job->from->contents,
                              job->to ? job->to->contents : none,
                              job->to ? job->to->layout : none,
                              {(uintptr_t)job->numbers, job->capacity},
                              {job->kind}};
  tally_hash key = job->plan->identity;
  for (size_t p = 0; p < sizeof parts / sizeof *parts; p++) {
    tally_hash_add(&key, (int64_t)parts[p].a);
    tally_hash_add(&key, (int64_t)parts[p].b);
  }
  return key;
}

tally_status tally_step_check_overlap(tally_context *context, tally_step_job *job,
                                      tally_error *error) {
  static const tally_overlap_rules rules = {compare_views, lattice_of, name_of, is_in_place};
  const int64_t copied = job->kind == TALLY_COMPACT ? job->nwrites : 0;
  const int64_t nviews =
      job->from->count * (tally_max(job->plan->ninputs + copied, 1) + job->nwrites) + 1;
  const tally_overlap_check check = {
      &rules, job, job->to ? &job->in_place : NULL, error, job->plan, job->from, job->values};
  return tally_overlap_run(context, &check, fingerprint(job), nviews);
}
