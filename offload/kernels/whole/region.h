/* The reduction's target region. A file that defines KERNEL_FUNCTION and KERNEL_GENERAL includes it
 * to make one variant of the kernel. */
#include "offload/kernels/kernels.h"
#include "offload/kernels/whole/reduce.h"

/* The launch is taken apart because scalars travel with the kernel, whereas for a struct the
 * runtime would allocate and copy on every call. */
void KERNEL_FUNCTION(int device, const tally_whole_args *args) {
  const tally_load *loads = args->pass.loads;
  const tally_device_instruction *instructions = args->pass.instructions;
  const tally_whole_sink *sinks = args->sinks;
  const tally_word *values = args->pass.values;
  const int32_t ncolumns = args->pass.ncolumns;
  const int32_t nloads = args->pass.nloads;
  const int32_t ninstructions = args->pass.ninstructions;
  const int32_t nsinks = args->nsinks;
  const int32_t nslots = args->pass.nslots;
  const void *table = args->pass.records;
  const int32_t nrecords = args->pass.nrecords;
  const int64_t nstrips = args->pass.nstrips;
  const int32_t record_bytes = args->pass.layout.bytes;
  const int32_t record_values = args->pass.layout.values;
  const int32_t record_views = args->pass.layout.views;
  const int32_t view_words = args->pass.layout.view_words;
  const int32_t length = args->pass.strip;
  uint32_t *finished = args->finished;
  tally_partial *partials = args->partials;
  tally_word *global_slots = args->pass.global_slots;
  tally_whole_outcome *outcome = args->outcome;
  // NOLINTBEGIN(clang-analyzer-deadcode.DeadStores): the analyser does not see clauses
  const int32_t teams = args->teams;
  const int32_t threads = args->threads;
  // NOLINTEND(clang-analyzer-deadcode.DeadStores)

  happens_before(table);
#pragma omp target teams device(device) num_teams(teams) thread_limit(threads)                     \
    is_device_ptr(loads, instructions, sinks, values, table, finished, partials, global_slots,     \
                      outcome) TALLY_LAUNCH_BOUNDS(TALLY_TEAM_THREADS, TALLY_RESIDENT_TEAMS)
  {
    team_memory team;
    TALLY_TEAM_MEMORY(team)
    happens_after(table);
#pragma omp parallel firstprivate(loads, instructions, sinks, values, ncolumns, nloads,            \
                                      ninstructions, nsinks, nslots, table, nrecords, nstrips,     \
                                      record_bytes, record_values, record_views, view_words,       \
                                      length, finished, partials, global_slots, outcome)
    {
      const tally_whole_args rebuilt = {
          .pass = {.loads = loads,
                   .instructions = instructions,
                   .values = values,
                   .ncolumns = ncolumns,
                   .nloads = nloads,
                   .ninstructions = ninstructions,
                   .nslots = nslots,
                   .records = table,
                   .nstrips = nstrips,
                   .nrecords = nrecords,
                   .layout = {record_bytes, record_values, record_views, view_words},
                   .strip = length,
                   .global_slots = global_slots},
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
