/* Takes one call through its blocks: the host's half of loading and evaluating a plan, whatever the
 * sink. The device's half is kernels/tile/tile.h.
 *
 *   tally_traversal_open(context, &request, &traversal, error);
 *   while (tally_traversal_has_more(&traversal)) {
 *     tally_traversal_advance(&traversal, error);
 *     for each pass: launch a kernel with tally_traversal_pass(&traversal, pass)
 *   }
 *   tally_traversal_close(&traversal);
 *
 * Device data goes round once, with cached records. Host data goes round once for each batch of a
 * stream. */
#ifndef TALLY_OFFLOAD_TRAVERSAL_H
#define TALLY_OFFLOAD_TRAVERSAL_H

#include "offload/launch.h"

typedef struct tally_traversal_request {
  const tally_job *job; /* its state is not used */
  tally_schedule_spec spec;
  tally_record_hooks hooks;   /* its `nviews` is taken from the spec */
  int32_t team_words;         /* of team memory for slots; 0 for TALLY_TEAM_WORDS */
  int32_t teams;              /* the most to use; 0 for as many as fill the device */
  int32_t fewest_slots;       /* for a kernel of one pass that fills slots of its own afterwards */
  tally_stream_extras extras; /* for host data */
  bool streams_records;       /* of device data, if they would take too much of a workspace limit */
  int32_t element_bytes;      /* of `team_words` that the sinks need for each element of a tile */
} tally_traversal_request;

/* It points into itself, so it cannot be copied. */
typedef struct tally_traversal {
  const tally_device_context *context;
  const tally_schedule *schedule;
  tally_record_writer writer;
  int32_t team_words, fewest_slots, element_bytes;
  int32_t teams;            /* the most that a launch may have */
  tally_word *global_slots; /* for passes whose slots outgrow team memory */
  tally_record_list list;   /* the records for the next launches */
  bool streams, started;
  tally_stream stream;
} tally_traversal;

/* Checks the inputs' views, and reserves all memory that the traversal will need. */
tally_status tally_traversal_open(const tally_device_context *context,
                                  const tally_traversal_request *request,
                                  tally_traversal *traversal, tally_error *error);

/* Opens a traversal of host data that has records and batches, but no schedule. Traversals that are
 * opened with it as their context's `leader` follow it: when they advance, they take the batch that
 * it sent last. Their plans must have the same inputs and per-block nodes as this job's. */
tally_status tally_traversal_lead(const tally_device_context *context, const tally_job *job,
                                  tally_record_hooks hooks, bool indexed,
                                  tally_traversal *traversal, tally_error *error);

bool tally_traversal_has_more(const tally_traversal *traversal);
tally_status tally_traversal_advance(tally_traversal *traversal, tally_error *error);
/* Goes back to the first element, once it has been through all. */
void tally_traversal_rewind(tally_traversal *traversal);

/* What a kernel needs in order to run one pass over the current records. */
tally_pass_args tally_traversal_pass(const tally_traversal *traversal, int32_t pass);

/* The number of teams for the current records: no more than they have tiles. */
static inline int32_t tally_traversal_teams(const tally_traversal *traversal) {
  return (int32_t)tally_min(traversal->teams,
                            tally_ceil_div(traversal->list.nstrips, TALLY_TEAM_WARPS));
}

/* The threads of a team to which a tile gives a whole group of elements each, or `fewest` if that
 * is more. */
int32_t tally_traversal_threads(const tally_traversal *traversal, int32_t pass, int32_t fewest);

/* Counts a successful call in the statistics. */
void tally_traversal_close(const tally_traversal *traversal);

#endif
