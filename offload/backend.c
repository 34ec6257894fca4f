/* The back end of emu and gpu contexts. It chooses the GPU, keeps the device's memory between
 * calls, and sends each job to its folder under calls/ (run_job). docs/devices.md describes the
 * rest. */
#include "jobs/backend.h"

#include "base/error.h"
#include "jobs/steps/job.h"
#include "offload/arrays.h"
#include "offload/calls/calls.h"
#include "offload/runtime/fork.h"
#include "offload/runtime/gpus.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct offload {
  tally_backend base;
  tally_gpus gpus;
  bool follows_data; /* the caller named no GPU, so each call runs where its arrays are */
  int gpu;           /* the N of "gpu:N" */
  int32_t emu_threads;

  tally_device device; /* its number is TALLY_NONE until it is started */
  tally_address_checker checker;
  tally_allocations allocations;
  tally_workspace workspace;
  tally_device_context context;
  /* Apart from the workspace, which a job may free while it still needs these. */
  struct {
    tally_buffer buffer;
    tally_hash contents;
  } uploads[TALLY_NUPLOADS];
} offload;

/* Starts each function of the table that reaches LLVM's runtime. That runtime replaces the thread's
 * current GPU context, so this saves it as `callers` until the function returns. It also declares
 * `self`. */
#define ENTER(base)                                                                                \
  offload *self = (offload *)(base);                                                               \
  TALLY_KEEP_CURRENT(callers, self->gpus.driver)

static void abandon(int device, tally_space space, void *memory) {
  (void)device, (void)space, (void)memory;
}

/* Waits until memory on a GPU can be freed, and returns the module that is to free it.
 *
 * LLVM's pool hands freed memory out again at once, when the caller's kernels may still use it. A
 * stream that the context names may be gone by now, so this waits for the whole GPU. LLVM aborts if
 * the driver refuses to free, as it does after a fork or a kernel's fault. The memory is then
 * abandoned. */
static const tally_module *wait_to_free(const offload *self, int gpu) {
  static const tally_module abandons = {.release = abandon};
  if (tally_devices_are_lost()) return &abandons;
  const bool waits = gpu != TALLY_NONE && self->base.common->pending.wait != TALLY_WAIT_NONE;
  if (waits && tally_gpus_wait(&self->gpus, gpu, (tally_pending){TALLY_WAIT_DEVICE}, NULL))
    return &abandons;
  return self->gpus.module;
}

static void release_workspace(offload *self, bool uploads) {
  tally_device device = self->device;
  device.module = wait_to_free(self, device.number == TALLY_NONE ? TALLY_NONE : self->gpu);
  tally_workspace_release(&device, &self->workspace);
  for (int kind = 0; uploads && kind < TALLY_NUPLOADS; kind++)
    tally_buffer_free(&device, &self->uploads[kind].buffer);
}

/* Takes the name and the launch shape of a GPU, without starting it. The workspace must be empty.
 */
static void select_gpu(offload *self, int gpu) {
  const tally_driver *driver = self->gpus.driver;
  const int ordinal = self->gpus.ordinal[gpu];
  const tally_gpu found =
      driver ? driver->describe(ordinal) : (tally_gpu){"LLVM's host offload plugin"};
  self->gpu = gpu;
  if (driver)
    self->device.shape = (tally_launch_shape){driver->vendor, (int32_t)tally_max(1, found.teams),
                                              TALLY_TEAM_THREADS};
  self->checker =
      (tally_address_checker){&self->allocations, driver, ordinal, found.reads_pageable};
  snprintf(self->base.name, sizeof self->base.name, "%s", found.name);
  snprintf(self->base.target, sizeof self->base.target, driver ? "gpu:%d" : "emu", gpu);
}

/* Starts the context on a GPU, or moves it there. */
static tally_status move_to_gpu(offload *self, int gpu, tally_error *error) {
  if (gpu == self->gpu && self->device.number != TALLY_NONE) return TALLY_OK;
  TALLY_KEEP_CURRENT(callers, self->gpus.driver);
  int number = 0;
  TALLY_TRY(tally_gpus_start(&self->gpus, gpu, &number, error));
  release_workspace(self, true);
  select_gpu(self, gpu);
  self->device.number = number;
  if (!self->gpus.driver) self->device.shape = self->gpus.module->probe(self->emu_threads);
  return TALLY_OK;
}

/* The GPU that runs a call whose arrays have this owner. Until the device has started, a call
 * without an owner takes the caller's current GPU, which may have changed since the context was
 * made. */
static int gpu_for(const offload *self, int owner) {
  if (!self->follows_data) return self->gpu;
  if (owner == TALLY_NONE && self->device.number == TALLY_NONE)
    owner = tally_gpus_current(&self->gpus);
  return owner == TALLY_NONE ? self->gpu : owner;
}

/* Plain `gpu` takes another GPU if its first choice does not start. */
static tally_status start(tally_backend *base, tally_error *error) {
  offload *self = (offload *)base;
  if (self->device.number != TALLY_NONE) return TALLY_OK;
  TALLY_TRY(tally_devices_check(error));
  tally_error cause;
  const tally_status status = move_to_gpu(self, gpu_for(self, TALLY_NONE), &cause);
  if (status && self->follows_data && self->gpus.started)
    for (int gpu = 0; gpu < self->gpus.count; gpu++)
      if (self->gpus.device[gpu] != TALLY_NONE) return move_to_gpu(self, gpu, error);
  return tally_pass_on(status, &cause, error);
}

static tally_owner locate(tally_backend *base, const void *memory) {
  return tally_gpus_locate(&((offload *)base)->gpus, memory);
}

/* This goes by one array's owner. Each call later checks all its arrays (runtime/addresses.h). */
static tally_status prepare(tally_backend *base, int32_t owner, bool waits, tally_error *error) {
  offload *self = (offload *)base;
  TALLY_TRY(tally_devices_check(error));
  const int gpu = gpu_for(self, owner);
  if (waits) TALLY_TRY(tally_gpus_wait(&self->gpus, gpu, base->common->pending, error));
  return move_to_gpu(self, gpu, error);
}

/* One of these is set. */
typedef struct any_job {
  const tally_job *whole;
  const tally_table_job *table;
  const tally_joint_job *joint;
  const tally_step_job *step;
  const tally_hausdorff_job *hausdorff;
} any_job;

static tally_status attempt(const tally_device_context *context, any_job job, tally_error *error) {
  TALLY_TRY(tally_workspace_begin(context, error));
  if (job.whole) {
    tally_job own = *job.whole;
    TALLY_TRY(tally_send_arrays(context, own.plan, &own.values, &own.blocks, error));
    return tally_offload_reduce(context, &own, error);
  }
  if (job.table) {
    tally_table_job own = *job.table;
    TALLY_TRY(tally_send_arrays(context, own.plan, &own.values, &own.blocks, error));
    return tally_offload_reduce_table(context, &own, error);
  }
  if (job.joint) return tally_offload_joint(context, job.joint, error);
  if (job.step) {
    tally_step_job own = *job.step;
    TALLY_TRY(tally_send_arrays(context, own.plan, &own.values, &own.from, error));
    return tally_offload_step(context, &own, error);
  }
  return tally_offload_hausdorff(context, job.hausdorff, error);
}

/* Runs a job. If it lacks memory, this frees what earlier jobs left, and makes a second attempt. */
static tally_status run_job(tally_backend *base, any_job job, tally_error *error) {
  ENTER(base);
  tally_error cause;
  const tally_status status = attempt(&self->context, job, &cause);
  if (status != TALLY_ERROR_MEMORY) return tally_pass_on(status, &cause, error);
  release_workspace(self, false);
  return attempt(&self->context, job, error);
}

static tally_status reduce(tally_backend *base, const tally_job *job, tally_error *error) {
  return run_job(base, (any_job){.whole = job}, error);
}

static tally_status reduce_table(tally_backend *base, const tally_table_job *job,
                                 tally_error *error) {
  return run_job(base, (any_job){.table = job}, error);
}

static tally_status deposit(tally_backend *base, const tally_table_job *job, bool *done,
                            tally_error *error) {
  *done = tally_offload_can_deposit(base, job);
  return *done ? reduce_table(base, job, error) : TALLY_OK;
}

/* Parts that do not fit the memory together may still do so alone. */
static tally_status reduce_joint(tally_backend *base, const tally_joint_job *job,
                                 tally_error *error) {
  tally_error cause;
  const tally_status status = run_job(base, (any_job){.joint = job}, &cause);
  return status == TALLY_ERROR_MEMORY ? TALLY_OK : tally_pass_on(status, &cause, error);
}

static tally_status step(tally_backend *base, const tally_step_job *job, tally_error *error) {
  return run_job(base, (any_job){.step = job}, error);
}

/* A progress callback is the caller's code, so it must run with the caller's current GPU. */
typedef struct wrapped_progress {
  const tally_current *callers;
  tally_progress callback;
  void *user;
} wrapped_progress;

static int report_progress(void *user, double done) {
  const wrapped_progress *wrapped = user;
  tally_current_restore(wrapped->callers);
  return wrapped->callback(wrapped->user, done);
}

static tally_status hausdorff(tally_backend *base, const tally_hausdorff_job *job,
                              tally_error *error) {
  ENTER(base);
  tally_reporter *reporter = job->reporter;
  wrapped_progress wrapped = {&callers, reporter->callback, reporter->user};
  reporter->callback = wrapped.callback ? report_progress : NULL;
  reporter->user = &wrapped;
  const tally_status status = run_job(base, (any_job){.hausdorff = job}, error);
  reporter->callback = wrapped.callback;
  reporter->user = wrapped.user;
  return status;
}

static tally_status allocate(tally_backend *base, int64_t bytes, void **memory,
                             tally_error *error) {
  ENTER(base);
  TALLY_TRY(prepare(base, TALLY_NONE, false, error));
  return tally_allocations_add(&self->allocations, &self->device, bytes, memory, error);
}

static void release(tally_backend *base, void *memory) {
  ENTER(base);
  if (tally_allocations_find(&self->allocations, (uintptr_t)memory))
    tally_allocations_remove(&self->allocations, wait_to_free(self, locate(base, memory).gpu),
                             memory);
}

/* A copy uses the GPU that owns its target, and does not move the context there. */
static tally_status prepare_copy(offload *self, const void *target, int64_t bytes,
                                 tally_device *device, tally_error *error) {
  const tally_pending pending = self->base.common->pending;
  TALLY_TRY(tally_devices_check(error));
  TALLY_TRY(tally_check_device_copy(&self->checker, target, bytes, error));
  const tally_owner owner = tally_gpus_locate(&self->gpus, target);
  const int gpu = owner.gpu == TALLY_NONE ? self->gpu : owner.gpu;
  TALLY_TRY(owner.exclusive || !self->gpus.driver
                ? tally_gpus_wait(&self->gpus, gpu, pending, error)
                : tally_wait_for_gpus(pending, error));
  *device = self->device;
  return tally_gpus_start(&self->gpus, gpu, &device->number, error);
}

static tally_status copy_in(tally_backend *base, void *target, const void *host, int64_t bytes,
                            tally_error *error) {
  ENTER(base);
  tally_device device;
  TALLY_TRY(prepare_copy(self, target, bytes, &device, error));
  return tally_device_copy_in(&device, target, host, bytes, error);
}

static tally_status copy_out(tally_backend *base, void *host, const void *target, int64_t bytes,
                             tally_error *error) {
  ENTER(base);
  tally_device device;
  TALLY_TRY(prepare_copy(self, target, bytes, &device, error));
  return tally_device_copy_out(&device, host, target, bytes, error);
}

/* Bytes that the buffer holds already are not sent again. */
static tally_status upload(tally_backend *base, tally_upload_kind kind, const void *host,
                           int64_t bytes, const void **address, tally_error *error) {
  ENTER(base);
  tally_buffer *buffer = &self->uploads[kind].buffer;
  tally_hash contents = {(uint64_t)bytes};
  for (const int64_t *word = host, *end = word + bytes / 8; word < end; word++)
    tally_hash_add(&contents, *word);
  if (bytes > buffer->bytes || !tally_hash_equal(contents, self->uploads[kind].contents)) {
    self->uploads[kind].contents = (tally_hash){0};
    TALLY_TRY(tally_buffer_reserve(&self->device, buffer, TALLY_SPACE_DEVICE, bytes, error));
    TALLY_TRY(tally_device_copy_in(&self->device, buffer->data, host, bytes, error));
    self->uploads[kind].contents = contents;
  }
  *address = buffer->data;
  return TALLY_OK;
}

static void drop_workspace(tally_backend *base) {
  ENTER(base);
  release_workspace(self, true);
}

static void destroy(tally_backend *base) {
  ENTER(base);
  const tally_module *module = self->gpus.module;
  for (size_t i = 0; i < self->allocations.count && module == self->gpus.module; i++)
    module = wait_to_free(self, locate(base, self->allocations.list[i].base).gpu);
  release_workspace(self, true);
  tally_allocations_clear(&self->allocations, module);
  free(self);
}

tally_status tally_offload_open(tally_device_request request, const tally_context_options *options,
                                tally_context_common *common, tally_backend **backend,
                                tally_error *error) {
  static const tally_backend_table table = {.reduce = reduce,
                                            .allocate = allocate,
                                            .release = release,
                                            .copy_in = copy_in,
                                            .copy_out = copy_out,
                                            .destroy = destroy,
                                            .drop_workspace = drop_workspace,
                                            .hausdorff = hausdorff,
                                            .reduce_table = reduce_table,
                                            .reduce_joint = reduce_joint,
                                            .step = step,
                                            .deposit = deposit,
                                            .start = start,
                                            .locate = locate,
                                            .prepare = prepare,
                                            .upload = upload};
  tally_gpus gpus;
  int gpu = 0;
  TALLY_TRY(tally_gpus_open(request.emu, &gpus, error));
  TALLY_TRY(tally_gpus_choose(&gpus, request, &gpu, error));

  offload *self = calloc(1, sizeof *self);
  if (!self) return TALLY_OUT_OF_MEMORY(error, "the device's context");
  self->base = (tally_backend){.table = &table, .common = common, .several_gpus = gpus.visible > 1};
  self->gpus = gpus;
  self->follows_data = request.number == TALLY_NONE;
  self->emu_threads = options->threads;
  self->device =
      (tally_device){gpus.module, TALLY_NONE, .common = common, .target = self->base.target};
  self->context = (tally_device_context){&self->device, &self->checker, &self->workspace};
  self->workspace.stream.wanted_bytes = options->stream_bytes;
  select_gpu(self, gpu);
  const tally_status status = request.lazy ? TALLY_OK : start(&self->base, error);
  if (status)
    free(self);
  else
    *backend = &self->base;
  return status;
}
