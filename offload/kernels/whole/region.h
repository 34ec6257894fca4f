/* The reduction's target region. A file that defines KERNEL_FUNCTION and KERNEL_GENERAL includes it
 * to make one variant of the kernel. */
#include "offload/kernels/kernels.h"
#include "offload/kernels/whole/reduce.h"

/* The launch is taken apart because scalars travel with the kernel, whereas for a struct the
 * runtime would allocate and copy on every call. */
void KERNEL_FUNCTION(int device, const tally_launch *launch) {
  const tally_load *loads = launch->source.loads;
  const tally_device_step *steps = launch->source.steps;
  const tally_sink *sinks = launch->sinks;
  const tally_word *values = launch->source.values;
  const int32_t ncolumns = launch->source.ncolumns;
  const int32_t nloads = launch->source.nloads;
  const int32_t nsteps = launch->source.nsteps;
  const int32_t nsinks = launch->nsinks;
  const int32_t nslots = launch->source.nslots;
  const void *table = launch->source.table;
  const int32_t nrecords = launch->source.nrecords;
  const int64_t nstrips = launch->source.nstrips;
  const int32_t record_bytes = launch->source.layout.bytes;
  const int32_t record_values = launch->source.layout.values;
  const int32_t record_views = launch->source.layout.views;
  const int32_t view_words = launch->source.layout.view_words;
  const int32_t length = launch->source.strip;
  uint32_t *finished = launch->finished;
  tally_bank *partials = launch->partials;
  tally_word *spill = launch->source.spill;
  tally_outcome *outcome = launch->outcome;
  // NOLINTBEGIN(clang-analyzer-deadcode.DeadStores): the analyser does not see clauses
  const int32_t teams = launch->teams;
  const int32_t threads = launch->threads;
  // NOLINTEND(clang-analyzer-deadcode.DeadStores)

  happens_before(table);
#pragma omp target teams device(device) num_teams(teams) thread_limit(threads)                     \
    is_device_ptr(loads, steps, sinks, values, table, finished, partials, spill, outcome)          \
    TALLY_LAUNCH_BOUNDS(TALLY_TEAM_THREADS, TALLY_RESIDENT_TEAMS)
  {
    team_memory team;
    TALLY_TEAM_MEMORY(team)
    happens_after(table);
#pragma omp parallel firstprivate(loads, steps, sinks, values, ncolumns, nloads, nsteps, nsinks,   \
                                      nslots, table, nrecords, nstrips, record_bytes,              \
                                      record_values, record_views, view_words, length, finished,   \
                                      partials, spill, outcome)
    {
      const tally_launch rebuilt = {
          .source = {.loads = loads,
                     .steps = steps,
                     .values = values,
                     .ncolumns = ncolumns,
                     .nloads = nloads,
                     .nsteps = nsteps,
                     .nslots = nslots,
                     .table = table,
                     .nstrips = nstrips,
                     .nrecords = nrecords,
                     .layout = {record_bytes, record_values, record_views, view_words},
                     .strip = length,
                     .spill = spill},
          .sinks = sinks,
          .nsinks = nsinks,
          .finished = finished,
          .partials = partials,
          .outcome = outcome,
      };
      if (RUNS_KERNELS) reduce_pass(&rebuilt, &team);
    }
    happens_before(outcome);
  }
  happens_after(outcome);
}
