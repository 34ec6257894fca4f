/* tally_map on the CPU. */
#include "host/steps/stepper.h"

static void store_outputs(const tally_stepper *stepper) {
  const tally_steps_call *call = stepper->call;
  const tally_step_job *job = call->job;
  const tally_word *mask = tally_stepper_mask(stepper);
  for (int32_t w = 0; call->guards_inputs && w < job->nwrites; w++)
    if (job->writes[w].source != TALLY_NONE)
      tally_hold_copy(stepper, w, stepper->held + w * call->tile);
  for (int32_t w = 0; w < job->nwrites; w++) {
    if (job->writes[w].source == TALLY_NONE)
      tally_store_values(stepper, w, tally_stepper_output(stepper, w), mask);
    else if (call->guards_inputs)
      tally_store_packed(stepper, w, stepper->held + w * call->tile, mask);
    else
      tally_store_copy(stepper, w, mask);
  }
}

static int64_t count_tiles(const tally_stepper *stepper) { return stepper->wall.ntiles; }

static void map_tiles(tally_stepper *stepper, int64_t first, int64_t end) {
  for (int64_t t = first; t < end; t++) {
    tally_stepper_take_tile(stepper, t);
    if (!tally_stepper_evaluate(stepper)) return;
    store_outputs(stepper);
  }
}

static void map_part(void *call, int32_t part) {
  tally_stepper_share(tally_stepper_start(call, part), part, count_tiles, map_tiles);
}

void tally_host_map(tally_steps_call *call) { tally_team_run(&call->team, map_part, call); }
