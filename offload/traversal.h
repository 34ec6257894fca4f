/* The host's half of loading and evaluating a plan on a device, for every kind of kernel. The
 * device's half is kernels/stage.h.
 *
 *   tally_feeder_open(site, &request, &feeder, error);
 *   while (tally_feeder_has_more(&feeder)) {
 *     tally_feeder_advance(&feeder, error);
 *     for each pass: launch a kernel with tally_feeder_source(&feeder, pass)
 *   }
 *
 * Data in place takes one turn of that loop, and host data one for each bufferful. */
#ifndef TALLY_OFFLOAD_TRAVERSAL_H
#define TALLY_OFFLOAD_TRAVERSAL_H

#include "offload/workspace.h"

typedef struct tally_feeder_request {
  const tally_job *job; /* its state is not used */
  tally_recipe recipe;
  tally_walk walk;    /* its `nviews` is taken from the recipe */
  int32_t team_words; /* that slots may take; 0 for TALLY_TEAM_WORDS */
  int32_t teams;      /* the most to use; 0 for as many as fill the device */
} tally_feeder_request;

typedef struct tally_feeder {
  const tally_site *site;
  const tally_schedule *schedule;
  tally_cut cut;
  int32_t team_words;
  int32_t teams;     /* the most that a launch may have */
  tally_table table; /* the one at hand */
  bool streams, started;
  tally_stream stream;
} tally_feeder;

/* Does all that can run out of memory, and checks the views. One feeder can be open at a time. */
tally_status tally_feeder_open(const tally_site *site, const tally_feeder_request *request,
                               tally_feeder *feeder, tally_error *error);

/* The first half of that, for a caller that writes its own records and sets `table`. */
tally_status tally_feeder_prepare(const tally_site *site, const tally_feeder_request *request,
                                  tally_feeder *feeder, tally_error *error);

bool tally_feeder_has_more(const tally_feeder *feeder);
tally_status tally_feeder_advance(tally_feeder *feeder, tally_error *error);

/* Goes back to before the first table. */
void tally_feeder_rewind(tally_feeder *feeder);

/* One pass over the table at hand. */
tally_source tally_feeder_source(const tally_feeder *feeder, int32_t pass);

/* Enough teams to give each a tile of that table. */
static inline int32_t tally_feeder_teams(const tally_feeder *feeder) {
  return (int32_t)tally_min(feeder->teams, tally_ceil_div(feeder->table.nstrips, TALLY_TEAM_WARPS));
}

/* Records in the statistics a call that has succeeded. */
void tally_feeder_close(const tally_feeder *feeder);

#endif
