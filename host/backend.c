/* Opens and closes the CPU back end, and sends each job to the file under calls/ that runs it. */
#include "base/error.h"
#include "host/arrays.h"
#include "host/calls/calls.h"
#include "host/machine/isa.h"
#include "host/machine/processes.h"
#include "host/machine/thread_limit.h"
#include "host/team/team.h"
#include "jobs/inputs.h"
#include "portable/pass.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static tally_status copy(tally_backend *self, void *to, const void *from, int64_t bytes,
                         tally_error *error) {
  (void)self, (void)error;
  memmove(to, from, bytes);
  return TALLY_OK;
}

static void destroy(tally_backend *self) {
  tally_host *host = (tally_host *)self;
  free(host->workspace);
  free(host->cpus);
  free(host);
}

static tally_status reduce(tally_backend *self, const tally_job *job, tally_error *error) {
  if (!tally_forced(self, TALLY_STRATEGY_PORTABLE) || tally_inputs_computed(job->plan) ||
      !tally_portable_takes(job->plan))
    return tally_host_reduce(self, job, error);
  /* The portable kernel starts its own threads, and only takes its memory from a team. */
  tally_host *host = (tally_host *)self;
  const int32_t threads = tally_host_threads(host);
  const tally_team team = {host, threads,
                           .shared_bytes = tally_portable_scratch_bytes(job->plan, threads)};
  TALLY_TRY(tally_team_reserve(&team, error));
  const int32_t passes = tally_portable_reduce_on_host(job, threads, tally_team_shared(&team));
  for (int32_t p = 0; p < passes; p++) tally_team_count_pass(&team, 1);
  return TALLY_OK;
}

static tally_status reduce_table(tally_backend *self, const tally_table_job *job,
                                 tally_error *error) {
  return job->plan->nkeys ? tally_host_keys(self, job, error) : tally_host_axes(self, job, error);
}

static const tally_backend_table table = {.reduce = reduce,
                                          .allocate = tally_host_allocate,
                                          .release = tally_host_release,
                                          .copy_in = copy,
                                          .copy_out = copy,
                                          .destroy = destroy,
                                          .drop_workspace = tally_host_drop_workspace,
                                          .hausdorff = tally_host_hausdorff,
                                          .reduce_table = reduce_table,
                                          .reduce_joint = tally_host_joint,
                                          .deposit = tally_host_deposit,
                                          .step = tally_host_step};

/* The runtime's thread count, if the user set OMP_NUM_THREADS; otherwise 0. */
static int32_t openmp_threads(void) {
  const char *text = getenv("OMP_NUM_THREADS"); // NOLINT(concurrency-mt-unsafe)
  return text && *text ? omp_get_max_threads() : 0;
}

/* Chooses the number of threads and, if they are to be bound, the CPU of each. */
static tally_status fit_machine(tally_host *host, hwloc_topology_t topology, hwloc_cpuset_t set,
                                const tally_context_options *options, tally_error *error) {
  tally_usable_cpus(topology, set);
  if (options->processes) TALLY_TRY(tally_share_cores(topology, options->processes, set, error));
  host->cpu = tally_cpu_info_of(topology, set);
  /* The runtime's count may date from before the CPU set was narrowed, so it only lowers ours. */
  const int32_t sharers = options->processes ? options->processes->count : 1;
  const int32_t quota = (int32_t)tally_max(tally_cpu_quota("") / sharers, 1);
  const int32_t ceiling = quota < omp_get_max_threads() ? quota : omp_get_max_threads();
  int32_t threads = tally_choose_threads(&host->cpu, ceiling, options->threads, openmp_threads());
  if (threads > TALLY_MOST_THREADS)
    return TALLY_FAIL(error, TALLY_ERROR_LIMIT, "%d threads were asked for, and the limit is %d",
                      threads, TALLY_MOST_THREADS);
  if (threads > omp_get_thread_limit()) threads = omp_get_thread_limit();
  host->backend.threads = threads;
  if (!options->bind_threads) return TALLY_OK;
  host->cpus = calloc(threads, sizeof *host->cpus);
  if (!host->cpus) return TALLY_OUT_OF_MEMORY(error, "the context");
  for (int32_t t = 0; t < threads; t++)
    host->cpus[t] = tally_cpu_of_thread(topology, set, t, threads);
  return TALLY_OK;
}

static tally_status survey(tally_host *host, const tally_context_options *options,
                           tally_error *error) {
  hwloc_topology_t topology = tally_topology_load();
  if (!topology) return TALLY_FAIL(error, TALLY_ERROR_TARGET, "hwloc cannot describe this machine");
  hwloc_cpuset_t set = hwloc_bitmap_alloc();
  const tally_status status = set ? fit_machine(host, topology, set, options, error)
                                  : TALLY_OUT_OF_MEMORY(error, "the context");
  hwloc_bitmap_free(set);
  hwloc_topology_destroy(topology);
  return status;
}

tally_status tally_host_open(const tally_context_options *options, tally_context_common *common,
                             tally_backend **backend, tally_error *error) {
  const tally_kernels *kernels = NULL;
  TALLY_TRY(tally_kernels_choose(options->isa, &kernels, error));
  tally_host *host = calloc(1, sizeof *host);
  if (!host) return TALLY_OUT_OF_MEMORY(error, "the context");
  host->backend = (tally_backend){.table = &table, .common = common, .target = "cpu"};
  (void)snprintf(host->backend.name, sizeof host->backend.name, "%s", kernels->name);
  host->kernels = kernels;
  host->asked_tile = options->tile;
  const tally_status status = survey(host, options, error);
  if (status)
    destroy(&host->backend);
  else
    *backend = &host->backend;
  return status;
}
