/* Tells api/overlap.h which arrays a table writes and which columns it reads. */
#include "api/tables/overlap.h"

#include "api/overlap.h"
#include "base/error.h"
#include "jobs/inputs.h"

#include <inttypes.h>
#include <stdio.h>

/* A member's column is the number of an output, or of an input. */
static tally_lattice lattice_of(const void *user, const tally_member *member) {
  const tally_table_job *job = user;
  if (member->written) {
    const int32_t o = member->column;
    tally_grid own;
    const tally_grid *grid = tally_job_grid(job, o, &own);
    const tally_destination array =
        tally_destination_of(grid, &job->plan->outputs[o], &job->arrays[o]);
    return tally_lattice_of(array.data, tally_type_size(array.form.type), grid->ndims, grid->extent,
                            array.strides);
  }
  const int ndims = job->plan->ndims;
  const tally_input *input = &job->plan->inputs[member->column];
  const tally_block_info block = tally_blocks_info(job->blocks, member->record);
  const tally_view view = tally_input_view(job->plan, &block, member->column);
  return tally_lattice_of(view.data, tally_type_size(input->declared.type), ndims, block.extent,
                          view.strides);
}

static tally_view_name name_of(const void *user, const tally_member *member) {
  const tally_table_job *job = user;
  tally_view_name name;
  if (member->written)
    (void)snprintf(name.text, sizeof name.text, "the array for output '%.100s'",
                   job->plan->outputs[member->column].name);
  else
    (void)snprintf(name.text, sizeof name.text, "column '%.100s' of block %" PRId64,
                   job->plan->inputs[member->column].declared.name,
                   tally_blocks_info(job->blocks, member->record).number);
  return name;
}

static tally_status compare_views(const tally_overlap_check *check, tally_member *scratch) {
  const tally_table_job *job = check->job;
  const tally_plan *plan = job->plan;
  tally_members written = {scratch, 0};
  for (int32_t o = 0; o < plan->noutputs; o++)
    TALLY_TRY(tally_overlap_add(check, &written, (tally_member){.column = o, .written = true}));
  const tally_pair_search search = tally_overlap_search(check);
  TALLY_TRY(tally_pairs_within(&search, written));

  /* A few blocks at a time, so that the scratch does not grow with their number. */
  for (int32_t i = 0; i < plan->ninputs; i++)
    for (int64_t b = 0; !plan->inputs[i].declared.fill && b < job->blocks->count;) {
      tally_members read = {scratch + written.count, 0};
      for (; read.count < written.count && b < job->blocks->count; b++)
        TALLY_TRY(tally_overlap_add(check, &read, (tally_member){.record = b, .column = i}));
      TALLY_TRY(tally_pairs_between(&search, written, read));
    }
  return tally_overlap_compare_arrays(check, written,
                                      (tally_members){scratch + written.count, written.count});
}

static tally_hash fingerprint(const tally_table_job *job) {
  tally_hash key = job->plan->identity;
  tally_hash_add(&key, (int64_t)job->blocks->contents.a);
  if (job->grid->ndims) tally_hash_add(&key, (int64_t)tally_grid_hash(job->grid).a);
  for (int32_t o = 0; o < job->plan->noutputs; o++) {
    tally_grid own;
    const tally_grid *grid = tally_job_grid(job, o, &own);
    const tally_destination array =
        tally_destination_of(grid, &job->plan->outputs[o], &job->arrays[o]);
    tally_hash_add(&key, (intptr_t)array.data);
    tally_hash_add(&key, array.form.type);
    for (int t = 0; t < grid->ndims; t++) tally_hash_add(&key, array.strides[t]);
  }
  return key;
}

tally_status tally_table_check_overlap(tally_context *context, const tally_table_job *job,
                                       tally_error *error) {
  static const tally_overlap_rules rules = {compare_views, lattice_of, name_of};
  if (!job->grid->cells) return TALLY_OK;
  const tally_overlap_check check = {&rules, job, NULL, error, job->plan, job->blocks, job->values};
  return tally_overlap_run(context, &check, fingerprint(job), 2 * (int64_t)job->plan->noutputs);
}
