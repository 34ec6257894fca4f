/* One map, scan, search or compaction, as back ends see it. */
#ifndef TALLY_JOBS_STEPS_JOB_H
#define TALLY_JOBS_STEPS_JOB_H

#include "jobs/backend.h"
#include "jobs/inputs.h"
#include "jobs/steps/running.h"
#include "ops/narrow.h"

typedef enum tally_step_kind {
  TALLY_MAP,
  TALLY_SCAN,
  TALLY_FIND_FIRST,
  TALLY_FIND_ALL,
  TALLY_COMPACT
} tally_step_kind;

/* What a column of `to` receives. */
typedef struct tally_write {
  tally_type type;
  int32_t source;             /* the column of `from` that it copies bit for bit, or TALLY_NONE */
  bool real;                  /* if it is no copy: whether the plan's output is real */
  tally_running_kind running; /* of a scan */
  tally_running initial;
  bool checked; /* a value may fail tally_value_fits */
  tally_limits limits;
} tally_write;

/* The core has checked everything, `from` has at least one element, and the calling thread is in
 * the default floating-point state. */
struct tally_step_job {
  tally_step_kind kind;
  const tally_plan *plan;
  const tally_blocks *from;
  tally_word *values; /* one per node: the per-call ones are set, and the rest is scratch */

  const tally_blocks *to; /* NULL for a search */
  const tally_write *writes;
  int32_t nwrites;
  bool in_place; /* some view is both read and written */

  int32_t dimension; /* of a scan */
  bool exclusive;
  /* For a map or a scan. Any thread stores here the number of a write whose value does not fit or
   * whose running total overflows. The call still runs to its end. */
  int32_t *misfit;

  int64_t *numbers, capacity; /* of tally_find_all */
  /* The number of the first element found, which starts as TALLY_NONE; or the count of all, or the
   * count for each block that was added to `from`, which start as 0. If a count exceeds its room,
   * the back end writes nothing else, and leaves the error to the core. */
  int64_t *found;
};

/* The block of `to` for a record of `from`. If it is empty, only its `count` is set. */
tally_block_info tally_steps_destination(const tally_step_job *job, int64_t record);

/* Whether the outputs of tally_find_all or tally_compact could take every element. */
bool tally_steps_have_room(const tally_step_job *job);

/* The first record of `from` whose count in `found` exceeds its room, or TALLY_NONE. */
int64_t tally_steps_overfull(const tally_step_job *job);

/* ---- nest.c ---- */

/* The loops over a record of `from`. Those of a search or a compaction follow the caller's order,
 * and the others the strides of `to`. A scan's dimension always has a loop to itself. */
tally_nest tally_steps_nest(const tally_step_job *job, int64_t record, bool indexed);

/* Detects a transpose. Returns an outer loop along which some view has a shorter stride than along
 * the innermost, or 0 if there is none. Tiles should then span both loops. */
int tally_steps_crossing(const tally_step_job *job, int64_t record, const tally_nest *nest);

/* Whether the second loop takes up where the first leaves off, in every view. */
bool tally_steps_gapless(const tally_step_job *job, int64_t record, const tally_nest *nest);

#endif
