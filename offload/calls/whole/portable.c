/* Copies what the portable kernel reads to the device, and launches it. */
#include "offload/calls/whole/whole.h"

#include "base/error.h"
#include "offload/launch.h"

enum {
  /* About a large GPU's L2 cache, in which the threads' values should stay. */
  SCRATCH_BYTES = 48 << 20,
  /* Merging a thread's state costs about as much as adding this many elements. It is an estimate
   * from the state's size, and has not been measured on a GPU. */
  THREAD_ELEMENTS = 32
};

/* Replaces the host pointer at `pointer` with one to a copy on the device. */
static tally_status upload(const tally_device_context *context, void *pointer, int64_t bytes,
                           tally_error *error) {
  const void *host = *(const void **)pointer;
  TALLY_TRY(tally_device_scratch(context, TALLY_SPACE_DEVICE, bytes, pointer, error));
  return bytes ? tally_device_copy_in(context->device, *(void **)pointer, host, bytes, error)
               : TALLY_OK;
}

typedef struct portable_call {
  const tally_device_context *context;
  tally_portable_pass *on_device;
} portable_call;

static tally_status run(void *self, const tally_portable_pass *pass, tally_word *state,
                        tally_error *error) {
  const tally_device_context *context = ((const portable_call *)self)->context;
  tally_portable_pass *on_device = ((const portable_call *)self)->on_device;
  TALLY_TRY(tally_device_copy_in(context->device, on_device, pass, sizeof *pass, error));
  context->device->module->portable(context->device->number, pass, on_device, state);
  context->device->common->statistics.passes++;
  return tally_launch_note(context, (tally_launch_report){true, pass->teams, pass->threads}, error);
}

/* Neighbouring threads keep each node's values in neighbouring words. */
static tally_status choose_threads(const tally_device_context *context, const tally_plan *plan,
                                   tally_portable_pass *pass, tally_error *error) {
  const tally_device *device = context->device;
  const int64_t thread_bytes = tally_portable_thread_words(plan) * (int64_t)sizeof(tally_word);
  const int64_t fitting = tally_device_allowance(device, SCRATCH_BYTES, 8) / thread_bytes;
  const int64_t wanted =
      tally_max(1, tally_min(fitting, tally_ceil_div(pass->blocks.elements, THREAD_ELEMENTS)));
  pass->threads = (int32_t)tally_min(wanted, device->shape.threads);
  pass->teams = (int32_t)tally_min(wanted / pass->threads, device->shape.teams);
  pass->thread_pitch = 1;
  pass->node_pitch = pass->teams * pass->threads;
  return tally_device_scratch(context, TALLY_SPACE_DEVICE, pass->node_pitch * thread_bytes,
                              (void *)&pass->scratch, error);
}

tally_status tally_whole_portable(const tally_device_context *context, const tally_job *job,
                                  bool (*skips)(const tally_form *form), tally_error *error) {
  assert(job->blocks->memory != TALLY_HOST);
  TALLY_TRY(tally_check_device_views(context->checker, job, error));
  tally_portable_pass pass = tally_portable_start(job);
  const int64_t word = sizeof(tally_word);
  TALLY_TRY(choose_threads(context, job->plan, &pass, error));
  TALLY_TRY(upload(context, (void *)&pass.blocks.records,
                   pass.blocks.count * pass.blocks.record_words * word, error));
  TALLY_TRY(upload(context, (void *)&pass.inputs, job->plan->ninputs * (int64_t)sizeof *pass.inputs,
                   error));
  TALLY_TRY(upload(context, (void *)&pass.nodes, pass.nnodes * (int64_t)sizeof *pass.nodes, error));
  TALLY_TRY(upload(context, (void *)&pass.call_values, pass.ncall_values * word, error));
  portable_call call = {context};
  TALLY_TRY(TALLY_SCRATCH(context, DEVICE, call.on_device, 1, error));
  return tally_portable_reduce(job, &pass, (tally_portable_runner){skips, run, &call}, error);
}
