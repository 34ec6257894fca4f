/* The inside of a context: its back ends, and the memory that the core keeps between calls. */
#ifndef TALLY_API_CONTEXT_H
#define TALLY_API_CONTEXT_H

#include "jobs/backend.h"
#include "layout/overlap/memo.h"

/* Host memory that the core keeps between calls, and counts as workspace. */
typedef struct tally_scratch {
  void *data;
  int64_t bytes;
} tally_scratch;

struct tally_context {
  tally_context_common common;
  tally_backend *host;      /* always open, since it also describes the CPU */
  tally_backend *target;    /* the host, or a device */
  tally_backend *last_used; /* the back end of the latest call, or NULL */
  bool host_data_stays;     /* host data goes to the CPU, whatever the target */
  tally_scratch values;     /* see tally_call_values */
  tally_scratch writes;     /* a step's writes, or a table's reordered arrays */
  tally_scratch views;      /* for a check of overlap, rescaled points, or levels */
  tally_scratch guard;      /* see guard.c */
  tally_scratch result;     /* of a compound plan: a temporary one, or a copy */
  struct tally_internal_plan *internal_plans; /* internal_plans.h */
  tally_overlap_memo cleared;
  char fallback[sizeof((tally_error *)0)->message];
};

/* Grows the scratch to at least `bytes`. What it held may be lost. */
tally_status tally_scratch_reserve(tally_context *context, tally_scratch *scratch, int64_t bytes,
                                   tally_error *error);

/* Opens the first usable target of a list as `context->target`. The host must be open already. */
tally_status tally_choose_target(tally_context *context, const char *list,
                                 const tally_context_options *options, tally_error *error);

/* Whether the environment forbids falling back to the CPU. */
bool tally_offload_is_mandatory(void);

/* The back end for data in this kind of memory. `what` names the data, in the plural. */
tally_status tally_choose_backend(tally_context *context, tally_memory memory, const char *what,
                                  tally_backend **backend, tally_error *error);

#endif
