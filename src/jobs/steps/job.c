/* Pairs the blocks that a step reads with those that it writes, and checks the room in the
 * latter. */
#include "jobs/steps/job.h"

tally_block_info tally_steps_destination(const tally_step_job *job, int64_t record) {
  const tally_blocks *to = job->to;
  const int64_t number = tally_blocks_info(job->from, record).number;
  /* A binary search, whose first guess is nearly always right: the two lists differ only in which
   * of their blocks are empty. */
  for (int64_t low = 0, high = to->count, guess = record < high ? record : 0; low < high;
       guess = low + (high - low) / 2) {
    const tally_block_info block = tally_blocks_info(to, guess);
    if (block.number == number) return block;
    if (block.number < number)
      low = guess + 1;
    else
      high = guess;
  }
  return (tally_block_info){0};
}

bool tally_steps_have_room(const tally_step_job *job) {
  if (job->kind == TALLY_FIND_ALL) return job->capacity >= job->from->elements;
  for (int64_t r = 0; r < job->from->count; r++)
    if (tally_steps_destination(job, r).count < tally_blocks_info(job->from, r).count) return false;
  return true;
}

int64_t tally_steps_overfull(const tally_step_job *job) {
  for (int64_t r = 0; r < job->from->count; r++)
    if (job->found[tally_blocks_info(job->from, r).number] > tally_steps_destination(job, r).count)
      return r;
  return TALLY_NONE;
}
