/* The host's half of loading and evaluating a plan on a device, for every kind of kernel. The
 * device's half is kernels/stage.h.
 *
 *   tally_traversal_open(context, &request, &traversal, error);
 *   while (tally_traversal_has_more(&traversal)) {
 *     tally_traversal_advance(&traversal, error);
 *     for each pass: launch a kernel with tally_traversal_pass(&traversal, pass)
 *   }
 *
 * Data in place takes one turn of that loop, and host data one for each bufferful. */
#ifndef TALLY_OFFLOAD_TRAVERSAL_H
#define TALLY_OFFLOAD_TRAVERSAL_H

#include "offload/workspace.h"

typedef struct tally_traversal_request {
  const tally_job *job; /* its state is not used */
  tally_schedule_spec spec;
  tally_record_hooks hooks; /* its `nviews` is taken from the spec */
  int32_t team_words;       /* that slots may take; 0 for TALLY_TEAM_WORDS */
  int32_t teams;            /* the most to use; 0 for as many as fill the device */
} tally_traversal_request;

typedef struct tally_traversal {
  const tally_device_context *context;
  const tally_schedule *schedule;
  tally_record_writer writer;
  int32_t team_words;
  int32_t teams;          /* the most that a launch may have */
  tally_record_list list; /* the one at hand */
  bool streams, started;
  tally_stream stream;
} tally_traversal;

/* Does all that can run out of memory, and checks the views. One traversal can be open at a time.
 */
tally_status tally_traversal_open(const tally_device_context *context,
                                  const tally_traversal_request *request,
                                  tally_traversal *traversal, tally_error *error);

/* The first half of that, for a caller that writes its own records and sets `list`. */
tally_status tally_traversal_prepare(const tally_device_context *context,
                                     const tally_traversal_request *request,
                                     tally_traversal *traversal, tally_error *error);

bool tally_traversal_has_more(const tally_traversal *traversal);
tally_status tally_traversal_advance(tally_traversal *traversal, tally_error *error);

/* Goes back to before the first list. */
void tally_traversal_rewind(tally_traversal *traversal);

/* One pass over the list at hand. */
tally_pass_args tally_traversal_pass(const tally_traversal *traversal, int32_t pass);

/* Enough teams to give each a tile of that list. */
static inline int32_t tally_traversal_teams(const tally_traversal *traversal) {
  return (int32_t)tally_min(traversal->teams,
                            tally_ceil_div(traversal->list.nstrips, TALLY_TEAM_WARPS));
}

/* Records in the statistics a call that has succeeded. */
void tally_traversal_close(const tally_traversal *traversal);

#endif
