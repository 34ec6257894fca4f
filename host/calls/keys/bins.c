/* Chooses the kernel for a key that has `bin` operands, and gives it their values. */
#include "host/calls/keys/call.h"

void tally_add_bins(const tally_sweep *sweep, const tally_plan_key *key, tally_binned_values run) {
  const tally_keys_kernels *kernels = sweep->evaluator.kernels->keys;
  const tally_bin_operands *bin = &key->bin;
  const tally_word *values = sweep->values;
  tally_bins bins = {.lo = values[bin->lo].real,
                     .bins_per_unit = values[bin->bins_per_unit].real,
                     .count = bin->bins,
                     .ends = key->ends,
                     .order = key->order,
                     .f32 = bin->f32};
  if (!key->order || key->ends == TALLY_ENDS_WRAP) bins.hi = values[bin->hi].real;
  if (key->order) {
    kernels->add_spread(run.cells, run.fractions, run.values, run.count, &bins, run.pitch,
                        run.first);
    return;
  }
  if (bin->table != TALLY_NONE) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): nodes hold addresses as words
    bins.edges = (const double *)(uintptr_t)values[bin->table].integer;
    kernels->add_log_bin(run.cells, run.values, run.count, &bins, run.pitch, run.first);
    return;
  }
  bins.step = values[bin->step].real;
  bins.last_edge = values[bin->last_edge].real;
  kernels->add_bin[bin->f32][run.first](run.cells, run.values, run.count, &bins, run.pitch);
}
