/* What the kernel of the steps is given.
 *
 * Every step is made of running totals, here called scans, and of writes. A scan has a scan for
 * each write. A selection has one that counts, and its writes put each element at that rank. A
 * search has one for the least number. A map has none.
 *
 * The strips are cut into shares, and no team waits for another: one launch totals each share, the
 * host turns the totals into carries, and a second launch goes on from those. */
#ifndef TALLY_OFFLOAD_INTERFACE_STEPS_H
#define TALLY_OFFLOAD_INTERFACE_STEPS_H

#include "jobs/steps/narrow.h"
#include "jobs/steps/running.h"
#include "offload/interface/pass.h"

/* For slots. The rest of team memory is for the threads' totals. */
enum { TALLY_STEPS_WORDS = 4096 };

typedef struct tally_device_scan {
  _Alignas(16) tally_running initial;
  tally_running_kind kind;
  int32_t slot;     /* of its values; negative if each is 1 */
  int32_t *wrapped; /* of tally_scan: a word of pinned memory, set if a total overflows */
} tally_device_scan;

/* The total of some consecutive elements, or of those since the last that started it anew. */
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
  /* If it has a size, this brings the elements that are copied bit for bit. The slot is the one
   * that is written from in any case. */
  tally_load load;
  int32_t view; /* written to */
  tally_type type;
  int32_t real;    /* whether the slot's values are */
  int32_t *misfit; /* of a checked write: a word of pinned memory, set if a value does not fit */
  tally_limits limits;
} tally_device_write;

/* Where scans start anew. */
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
  int32_t mask, work; /* slots: the condition's, which may be negative, and one for a scan */
  tally_phase phase;
  tally_restart restart;
  int32_t exclusive;
  int32_t nshares;

  /* [share][scan]. In pinned memory, what each share starts from and then what it ends with; and
   * on the device, the same between its tiles. */
  tally_subtotal *exchange, *carries;
  /* Per record, the rank after its last element: in pinned memory, and on the device. */
  int64_t *posted_counts, *counts;
} tally_steps_args;

#endif
