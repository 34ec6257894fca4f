#include "harness/budgets.h"

#include "contender.h"

#include <fnmatch.h>

/* No kernel issues in every cycle, so one that keeps up with memory needs about half the slots.
 * Team memory moves about 10 bytes in the time that device memory moves one. */
static const bench_budget budgets[] = {
    {"sum/256M*", 0.5, 5, "tally"},
    {"dot/8M", 0.5, 5, "tally"},
    {"argmin/128M", 0.5, 5, "tally"},
    {"mesh5/box32", 0.5, 5, "tally"},
    {"beam46/64M", 0.5, 5, "tally"},
    {"kinetic/32M", 0.5, 5, "tally"},
    {"cfl/box64", 0.5, 5, "tally"},
    {"stencil/*/box32", 0.5, 5, "tally"},
    {"exact/normal/32M", 0.6, 5, "tally-exact"},
    {"binned/histogram/32M/*", 0.75, 10, "tally"},
    {"binned/variance/32M/*", 1, 10, "tally"},
    {"binned/argmin/32M/*", 1, 10, "tally"},
    {"binned/product/32M/*", 1, 10, "tally"},
    {"diagnostics/8M", 1, 10, "tally"},
    {"axes/rows-Nx512/sum-f32-f64", 0.5, 5, "tally"},
    {"axes/rows-Nx3/sum-f32-f64", 0.75, 5, "tally"},
    {"deposit/*", 1, 10, "tally"},
    {"gather/order1/2M", 1, 10, "tally"},
    {"gather/order3/2M", 1, 10, "tally"},
    {"steps/axpy/32M", 0.5, 5, "tally"},
    {"steps/scan/64M/f64", 0.75, 5, "tally"},
};

const bench_budget *bench_budget_of(const char *case_name) {
  for (int i = 0; i < BENCH_COUNT(budgets); i++)
    if (fnmatch(budgets[i].pattern, case_name, 0) == 0) return &budgets[i];
  return NULL;
}
