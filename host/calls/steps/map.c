/* tally_map on the CPU: evaluates each tile, and stores its outputs. */
#include "host/calls/steps/call.h"

static void store_outputs(const tally_steps_thread *thread) {
  const tally_steps_call *call = thread->call;
  const tally_step_job *job = call->job;
  const tally_word *mask = tally_steps_mask(thread);
  for (int32_t w = 0; call->protects_inputs && w < job->nwrites; w++)
    if (job->writes[w].source != TALLY_NONE)
      tally_hold_copy(thread, w, thread->held + w * call->tile);
  for (int32_t w = 0; w < job->nwrites; w++) {
    if (job->writes[w].source == TALLY_NONE)
      tally_store_values(thread, w, tally_steps_output(thread, w), mask);
    else if (call->protects_inputs)
      tally_store_packed(thread, w, thread->held + w * call->tile, mask);
    else
      tally_store_copy(thread, w, mask);
  }
}

static int64_t count_tiles(const tally_steps_thread *thread) { return thread->block.ntiles; }

static void map_tiles(tally_steps_thread *thread, int64_t first, int64_t end) {
  for (int64_t t = first; t < end; t++) {
    tally_steps_take_tile(thread, t);
    if (!tally_steps_evaluate(thread)) return;
    store_outputs(thread);
  }
}

static void map_part(void *call, int32_t part) {
  tally_steps_share(tally_steps_thread_start(call, part), part, count_tiles, map_tiles);
}

void tally_host_map(tally_steps_call *call) { tally_team_run(&call->team, map_part, call); }
