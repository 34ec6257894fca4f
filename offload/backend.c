/* The back end of emu and gpu contexts. */
#include "backend.h"

#include "error.h"
#include "offload/calls.h"
#include "offload/hausdorff/call.h"
#include "steps/job.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct offload {
  tally_backend base;
  tally_machine machine;
  bool follows_data; /* the caller named no GPU */
  int32_t emu_threads;

  tally_device device;
  tally_guard guard;
  tally_allocations allocations;
  tally_workspace workspace;
  tally_site site;
  tally_pair_buffers pairs;
} offload;

static void name_device(offload *self, const tally_cuda_gpu *gpu) {
  static const char *const kinds[] = {[TALLY_VENDOR_HOST] = "LLVM's host offload plugin",
                                      [TALLY_VENDOR_NVIDIA] = "NVIDIA GPU",
                                      [TALLY_VENDOR_AMD] = "AMD GPU"};
  tally_backend *base = &self->base;
  snprintf(base->name, sizeof base->name, "%s",
           *gpu->name ? gpu->name : kinds[self->device.shape.vendor]);
  snprintf(base->target, sizeof base->target, self->machine.emu ? "emu" : "gpu:%d",
           self->device.number);
}

/* The workspace must be empty. */
static void use_device(offload *self, int number) {
  const tally_machine *machine = &self->machine;
  const int ordinal = machine->ordinal[number];
  const tally_cuda_gpu gpu = tally_cuda_describe(&machine->cuda, ordinal);
  tally_probe shape = machine->module->probe(number, self->emu_threads);
  if (gpu.multiprocessors) shape.teams = gpu.multiprocessors * TALLY_RESIDENT_TEAMS;
  self->device =
      (tally_device){machine->module, number, shape, self->base.ledger, self->base.target};
  self->guard = (tally_guard){&self->allocations, &machine->cuda, ordinal, gpu.reads_pageable};
  name_device(self, &gpu);
}

static void release_workspace(offload *self) {
  tally_workspace_release(&self->device, &self->workspace);
  tally_pairs_release(&self->device, &self->pairs);
}

/* Moves the context to the GPU that owns one of a call's arrays. The guard checks the others. */
static void follow_data(offload *self, tally_memory memory, const void *data) {
  if (!self->follows_data || memory == TALLY_HOST) return;
  const int ordinal = tally_cuda_locate(&self->machine.cuda, (uintptr_t)data).owner;
  const int owner = tally_machine_device(&self->machine, ordinal);
  if (owner == TALLY_NONE || owner == self->device.number) return;
  release_workspace(self);
  use_device(self, owner);
}

/* Where a call over these blocks runs. */
static const tally_site *site_for(offload *self, const tally_plan *plan,
                                  const tally_blocks *blocks) {
  if (plan->ninputs && blocks->count) {
    const tally_box box = tally_blocks_box(blocks, 0);
    follow_data(self, blocks->memory, tally_box_data(&box, plan->ndims, plan->inputs[0].column));
  }
  return &self->site;
}

/* Whether to make a call again, since what earlier ones left behind must not be why it fails. */
static bool retries(offload *self, tally_status status) {
  if (status == TALLY_ERROR_MEMORY) release_workspace(self);
  return status == TALLY_ERROR_MEMORY;
}

static tally_status reduce(tally_backend *base, const tally_job *job, tally_error *error) {
  offload *self = (offload *)base;
  const tally_site *site = site_for(self, job->plan, job->blocks);
  tally_error cause;
  tally_status status = tally_offload_reduce(site, job, &cause);
  if (retries(self, status)) status = tally_offload_reduce(site, job, &cause);
  return status ? TALLY_FAIL(error, status, "%s", cause.message) : TALLY_OK;
}

static tally_status reduce_table(tally_backend *base, const tally_table_job *job,
                                 tally_error *error) {
  offload *self = (offload *)base;
  if (job->arrays) follow_data(self, job->arrays->memory, job->arrays->data);
  const tally_site *site = site_for(self, job->plan, job->blocks);
  tally_error cause;
  tally_status status = tally_offload_reduce_table(site, job, &cause);
  if (retries(self, status)) status = tally_offload_reduce_table(site, job, &cause);
  return status ? TALLY_FAIL(error, status, "%s", cause.message) : TALLY_OK;
}

static tally_status step(tally_backend *base, const tally_step_job *job, tally_error *error) {
  offload *self = (offload *)base;
  if (job->nwrites && job->to->count) {
    const tally_box box = tally_blocks_box(job->to, 0);
    follow_data(self, job->to->memory, tally_box_data(&box, job->to->schema.ndims, 0));
  }
  if (job->capacity) follow_data(self, job->from->memory, job->numbers);
  const tally_site *site = site_for(self, job->plan, job->from);
  tally_error cause;
  tally_status status = tally_offload_step(site, job, &cause);
  if (retries(self, status)) status = tally_offload_step(site, job, &cause);
  return status ? TALLY_FAIL(error, status, "%s", cause.message) : TALLY_OK;
}

static tally_status hausdorff(tally_backend *base, const tally_hausdorff_job *job,
                              tally_error *error) {
  offload *self = (offload *)base;
  follow_data(self, job->memory, job->matrix.distances);
  tally_error cause;
  tally_status status = tally_pairs_run(&self->device, &self->pairs, &self->guard, job, &cause);
  if (retries(self, status))
    status = tally_pairs_run(&self->device, &self->pairs, &self->guard, job, &cause);
  return status ? TALLY_FAIL(error, status, "%s", cause.message) : TALLY_OK;
}

static tally_status allocate(tally_backend *base, int64_t bytes, void **memory,
                             tally_error *error) {
  offload *self = (offload *)base;
  return tally_allocations_add(&self->allocations, &self->device, bytes, memory, error);
}

static void release(tally_backend *base, void *memory) {
  offload *self = (offload *)base;
  tally_allocations_remove(&self->allocations, self->device.module, memory);
}

/* The context may have moved since this memory was allocated. */
static tally_device device_holding(const offload *self, const void *target) {
  const tally_allocation *own = tally_allocations_find(&self->allocations, (uintptr_t)target);
  tally_device device = self->device;
  if (own) device.number = own->device;
  return device;
}

static tally_status copy_in(tally_backend *base, void *target, const void *host, int64_t bytes,
                            tally_error *error) {
  const offload *self = (offload *)base;
  const tally_device device = device_holding(self, target);
  TALLY_TRY(tally_guard_copy(&self->guard, target, bytes, error));
  return tally_device_copy_in(&device, target, host, bytes, error);
}

static tally_status copy_out(tally_backend *base, void *host, const void *target, int64_t bytes,
                             tally_error *error) {
  const offload *self = (offload *)base;
  const tally_device device = device_holding(self, target);
  TALLY_TRY(tally_guard_copy(&self->guard, target, bytes, error));
  return tally_device_copy_out(&device, host, target, bytes, error);
}

static void destroy(tally_backend *base) {
  offload *self = (offload *)base;
  release_workspace(self);
  tally_allocations_clear(&self->allocations, self->device.module);
  free(self);
}

tally_status tally_offload_open(tally_device_request request, const tally_context_options *options,
                                tally_ledger *ledger, tally_backend **backend, tally_error *error) {
  static const tally_backend_table table = {reduce,  allocate,  release,      copy_in, copy_out,
                                            destroy, hausdorff, reduce_table, step};
  tally_machine machine;
  int number = 0;
  TALLY_TRY(tally_machine_open(request.emu, &machine, error));
  TALLY_TRY(tally_machine_choose(&machine, request, &number, error));

  offload *self = calloc(1, sizeof *self);
  if (!self) return TALLY_OUT_OF_MEMORY(error, "the device's context");
  self->base = (tally_backend){.table = &table, .ledger = ledger};
  self->machine = machine;
  self->follows_data = request.number == TALLY_NONE && machine.cuda.count > 1;
  self->emu_threads = options->threads;
  self->site = (tally_site){&self->device, &self->guard, &self->workspace};
  self->workspace.stream.wanted_bytes = self->pairs.stream_bytes = options->stream_bytes;
  use_device(self, number);
  *backend = &self->base;
  return TALLY_OK;
}
