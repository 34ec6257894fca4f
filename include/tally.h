/* Tally: fused reductions chosen at run time, on the CPU or a GPU.
 *
 * A program describes its arrays once, in a schema, and then works with four objects:
 *
 *   plan     what to compute: text compiled against the schema (docs/language.md)
 *   blocks   where the data is: AMR boxes or particle tiles, used in place
 *   context  where to compute: "cpu", "gpu", "emu" or "auto"
 *   result   the answers so far; tally_reduce() adds blocks to it
 *
 * Errors.     A function that can fail returns a status and, unless `error` is NULL, describes the
 *             failure there. A failed call changes no object and no output argument. Tally never
 *             prints, exits or aborts.
 * Ownership.  Tally copies the descriptions it is given, and never the arrays. Destroy and free
 *             functions accept NULL. A plan must outlive its results, and a context the memory
 *             allocated from it.
 * Threads.    Any number of threads may share a plan, or blocks that nobody is changing. A context
 *             or a result has one caller at a time. There is no global state.
 * Structs.    Zero means "the default" in every field. Initialise with {0} or designators, so that
 *             `reserved` is zero: later releases give it meanings.
 *
 * docs/numerics.md states what every target promises about empty input, NaN, ties and accuracy. */
#ifndef TALLY_H
#define TALLY_H

#include "tally/core.h"       /* those four objects, and whole reductions */
#include "tally/hausdorff.h"  /* distances between point sets */
#include "tally/keyed_sums.h" /* sums of a matrix's rows or columns by key */
#include "tally/meshes.h"     /* ghost cells and levels of refinement */
#include "tally/named.h"      /* views and parameters by name, and a reduction in one call */
#include "tally/recorder.h"   /* from a plan in a file to time series in CSV files */
#include "tally/steps.h"      /* map, scan, find and compact */
#include "tally/tables.h"     /* reductions along axes and by key */
#include "tally/version.h"    /* TALLY_VERSION_MAJOR and the like */

#endif
