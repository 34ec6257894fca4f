/* The arguments of the kernel that runs map, scan, find and compact.
 *
 * Each of these is made of scans and writes. A map has only writes. tally_scan has a scan for each
 * write. tally_find_all and tally_compact have one scan that counts the selected elements, and
 * write each element at its rank. tally_find_first has one scan for the least selected element's
 * number.
 *
 * No team waits for another. The strips are cut into shares. One launch totals each share, the host
 * turns the totals into carries, and a second launch continues from those. */
#ifndef TALLY_OFFLOAD_INTERFACE_STEPS_H
#define TALLY_OFFLOAD_INTERFACE_STEPS_H

#include "jobs/steps/running.h"
#include "offload/interface/pass.h"
#include "ops/narrow.h"

/* For slots. The rest of team memory is for the threads' totals. */
enum { TALLY_STEPS_WORDS = 4096 };

typedef struct tally_device_scan {
  _Alignas(16) tally_running initial;
  tally_running_kind kind;
  int32_t slot;     /* of its values; negative if each is 1 */
  int32_t *wrapped; /* of tally_scan: a word of pinned memory, set if a total overflows */
} tally_device_scan;

/* The total of some consecutive elements. If the scan restarts among them, only of those since. */
typedef struct tally_subtotal {
  tally_running total;
  int64_t restarted;
} tally_subtotal;

TALLY_INLINE tally_subtotal tally_subtotal_join(tally_running_kind kind, tally_subtotal a,
                                                tally_subtotal b) {
  const tally_running joined = tally_running_join(kind, a.total, b.total);
  return (tally_subtotal){
      {b.restarted ? b.total.first : joined.first, b.restarted ? b.total.second : joined.second},
      a.restarted | b.restarted};
}

typedef struct tally_device_write {
  /* The write reads `load.slot`. If the load has a size, it first fills that, bit for bit. */
  tally_load load;
  int32_t view; /* written to */
  tally_type type;
  int32_t real;    /* whether the slot's values are */
  int32_t *misfit; /* of a checked write: a word of pinned memory, set if a value does not fit */
  tally_limits limits;
} tally_device_write;

/* Where scans go back to their initial value. */
typedef enum tally_restart {
  TALLY_RESTART_NEVER,
  TALLY_RESTART_RECORDS,
  TALLY_RESTART_LINES /* whose length is the record's first extent */
} tally_restart;

typedef enum tally_phase {
  TALLY_PHASE_MAP,
  TALLY_PHASE_TOTAL,
  TALLY_PHASE_SCAN,
  TALLY_PHASE_SELECT, /* views are written at their address plus the rank times their first jump */
  TALLY_PHASE_DELIVER /* copies the first `counts` elements of each record between such views */
} tally_phase;

typedef struct tally_steps_args {
  tally_pass_args pass;
  const tally_device_scan *scans;
  const tally_device_write *writes;
  int32_t nscans, nwrites;
  int32_t mask, work; /* slots: the condition's, or negative; and one for a scan's terms */
  tally_phase phase;
  tally_restart restart;
  int32_t exclusive;
  int32_t nshares;

  /* Indexed by share, then scan. `exchange` is pinned: it gives each share its carry, and receives
   * its total. `carries` is on the device, and holds the same from one tile to the next. */
  tally_subtotal *exchange, *carries;
  /* Per record, the rank after its last element: in pinned memory, and on the device. */
  int64_t *host_counts, *counts;
} tally_steps_args;

#endif
