/* The arguments of the kernels that run map, scan, find and compact.
 *
 * A map has only writes, and a kernel of its own. The other steps share the scan kernel. tally_scan
 * has a scan for each write. tally_find_all and tally_compact have one scan that counts the
 * selected elements, and write each element at its rank. tally_find_first has one scan for the
 * least selected element's number.
 *
 * The scan kernel reads its input once: kernels/steps/look_back.h says how. */
#ifndef TALLY_OFFLOAD_INTERFACE_STEPS_H
#define TALLY_OFFLOAD_INTERFACE_STEPS_H

#include "jobs/steps/running.h"
#include "offload/interface/pass.h"
#include "ops/narrow.h"

enum {
  /* For slots. The rest of team memory is for the warps' totals. */
  TALLY_STEPS_WORDS = 4096,
  /* A band is some lines that lie side by side and are scanned together. A row of this many fills
   * whole 32-byte sectors, whatever the type. */
  TALLY_MAX_BAND = 32,
  /* A published subtotal takes this many 64-bit words. */
  TALLY_PUBLISHED_WORDS = 4
};

typedef struct tally_device_write {
  /* The write reads `load.slot`. If the load has a size, it first fills that, bit for bit. */
  tally_load load;
  int32_t view; /* written to */
  tally_type type;
  int32_t real;    /* whether the slot's values are */
  int32_t checked; /* whether a value may fail tally_value_fits */
  tally_limits limits;
} tally_device_write;

typedef struct tally_map_args {
  tally_pass_args pass;
  const tally_device_write *writes;
  int32_t nwrites;
  int32_t mask; /* the condition's slot, or negative */
  /* A pinned word for each write, set if a value does not fit or a running total overflows. */
  int32_t *misfits;
} tally_map_args;

typedef struct tally_device_scan {
  _Alignas(16) tally_running initial;
  tally_running_kind kind;
  int32_t values; /* their slot */
  int32_t work;   /* the slot that it overwrites: the same, unless something else reads that */
} tally_device_scan;

/* The total of some consecutive elements of a line, without the scan's initial value. If a line
 * starts among them, it is only of those since. */
typedef struct tally_subtotal {
  tally_running total;
  int64_t restarted;
} tally_subtotal;

typedef enum tally_scan_use {
  TALLY_USE_TOTALS,  /* tally_scan */
  TALLY_USE_SEARCH,  /* tally_find_first */
  TALLY_USE_NUMBERS, /* tally_find_all */
  TALLY_USE_COPIES   /* tally_compact */
} tally_scan_use;

/* Where scans go back to their initial value. */
typedef enum tally_restart {
  TALLY_RESTART_NEVER,
  TALLY_RESTART_RECORDS,
  /* If the `band` is 1, a record's first loop runs along a line. Otherwise that loop goes across
   * the lines of a band, and the second runs along them. */
  TALLY_RESTART_LINES
} tally_restart;

/* The device memory through which teams take tiles and pass subtotals to each other. */
typedef struct tally_look_back {
  uint64_t *tickets;   /* one counter, which is zero between launches */
  uint64_t *published; /* indexed by word, then scan, then tile, then line of the band */
  int32_t tiles;       /* the most that a launch takes */
  uint32_t stamp;      /* marks this launch's subtotals: above those of all earlier launches */
} tally_look_back;

typedef struct tally_scan_args {
  /* A write by rank goes to its view's address plus the rank times the first jump. */
  tally_map_args step;
  const tally_device_scan *scans;
  int32_t nscans;
  tally_scan_use use;
  tally_restart restart;
  int32_t exclusive;
  int32_t band;        /* a power of two; no record's bands have more lines */
  int32_t number_view; /* generates the elements' numbers */
  uint64_t numbers;    /* is added to the address that tally_find_all writes to */
  tally_look_back look_back;
  int64_t words_to_clear; /* if any, the launch only zeroes that many, from `tickets` on */

  /* The launch takes as many of these strips as its tiles can hold, and says where it stopped. The
   * pointers from here on are to pinned memory. */
  tally_index_range strips;
  int64_t *reached;
  /* The subtotals before and after those strips, indexed by scan and then line of the band. */
  tally_subtotal *before, *after;
  int64_t *counts; /* with TALLY_RESTART_RECORDS: how many elements each record has selected */
} tally_scan_args;

#endif
