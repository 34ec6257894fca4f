/* The reduction's target region. A file that defines REDUCE_FUNCTION and REDUCE_GENERAL includes it
 * to make one variant of the kernel. */
#include "offload/kernels/kernels.h"
#include "offload/kernels/reduce.h"

/* The launch is taken apart because scalars travel with the kernel, whereas for a struct the
 * runtime would allocate and copy on every call. */
void REDUCE_FUNCTION(int device, const tally_launch *launch) {
  const tally_load *loads = launch->loads;
  const tally_device_step *steps = launch->steps;
  const tally_sink *sinks = launch->sinks;
  const tally_word *values = launch->values;
  const int32_t ncolumns = launch->ncolumns;
  const int32_t nloads = launch->nloads;
  const int32_t nsteps = launch->nsteps;
  const int32_t nsinks = launch->nsinks;
  const int32_t nslots = launch->nslots;
  const void *table = launch->table;
  const int32_t nrecords = launch->nrecords;
  const int64_t nstrips = launch->nstrips;
  const int32_t record_bytes = launch->layout.bytes;
  const int32_t record_values = launch->layout.values;
  const int32_t record_views = launch->layout.views;
  const int32_t view_words = launch->layout.view_words;
  const int32_t length = launch->strip;
  uint32_t *finished = launch->finished;
  tally_bank *partials = launch->partials;
  tally_word *spill = launch->spill;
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
          .loads = loads,
          .steps = steps,
          .sinks = sinks,
          .values = values,
          .ncolumns = ncolumns,
          .nloads = nloads,
          .nsteps = nsteps,
          .nsinks = nsinks,
          .nslots = nslots,
          .table = table,
          .nrecords = nrecords,
          .nstrips = nstrips,
          .layout = {record_bytes, record_values, record_views, view_words},
          .strip = length,
          .finished = finished,
          .partials = partials,
          .spill = REDUCE_GENERAL ? spill : NULL,
          .outcome = outcome,
          .general = REDUCE_GENERAL,
      };
      reduce_pass(&rebuilt, &team);
    }
    happens_before(outcome);
  }
  happens_after(outcome);
}
