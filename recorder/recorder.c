/* The recorder's public functions: what every rank does. Each failure goes through the ranks'
 * `agree` or `merge` before anything else is done together, so that no rank is left waiting. */
#include "source.h"
#include "tally/exchange.h"
#include "writer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct tally_recorder {
  tally_ranks ranks;
  char *file;
  tally_plan *plan;
  tally_result *result;
  tally_context *context, *own_context;
  tally_row_writer *writer; /* on rank 0 */
  int64_t every, average;
  int64_t last; /* the step of the last call that succeeded, or -1 */
};

/* ---- A process on its own ---- */

static tally_status merge_alone(void *user, tally_result *result, tally_status local,
                                tally_error *error) {
  (void)user, (void)result, (void)error;
  return local;
}

static tally_status agree_alone(void *user, tally_status local, tally_error *error) {
  (void)user, (void)error;
  return local;
}

static tally_status broadcast_alone(void *user, void *bytes, int32_t size, tally_error *error) {
  (void)user, (void)bytes, (void)size, (void)error;
  return TALLY_OK;
}

/* ---- Opening ---- */

typedef struct opening {
  const tally_ranks *ranks;
  const tally_schema *schema;
  const char *file, *folder;
  tally_recorder_options options;
  char *text;
  tally_recorder *made;
} opening;

static tally_status agree(const tally_ranks *ranks, tally_status local, tally_error *error) {
  const tally_status status = ranks->agree(ranks->user, local, error);
  return status ? status : local;
}

static tally_status check_options(const tally_recorder_options *options, tally_error *error) {
  const int64_t every = options->every ? options->every : 1;
  if (options->every < 0 || options->average < 0 || options->average > every)
    return FAIL(error, TALLY_ERROR_ARGUMENT,
                "`every` is %" PRId64 " and `average` is %" PRId64 "; neither may be negative, and "
                "a row can average at most the `every` steps since the one before",
                options->every, options->average);
  if ((unsigned)options->start > TALLY_REPLACE)
    return FAIL(error, TALLY_ERROR_ARGUMENT,
                "`start` is %d, not TALLY_NEW_RUN, TALLY_RESTART or TALLY_REPLACE",
                (int)options->start);
  if (options->plan && options->plan->elementwise)
    return FAIL(error, TALLY_ERROR_ARGUMENT, "a recorder's plan cannot be elementwise");
  return tally_recorder_check_reserved(options->reserved, sizeof options->reserved,
                                       "the recorder's options", error);
}

static tally_status begin(opening *o, tally_recorder **recorder, tally_error *error) {
  const char *file = o->file;
  const char *folder = o->folder;
  REQUIRE(file, error);
  REQUIRE(folder, error);
  REQUIRE(recorder, error);
  if (!*folder) return FAIL(error, TALLY_ERROR_ARGUMENT, "`folder` is empty; \".\" is this one");
  TRY(check_options(&o->options, error));
  tally_recorder *r = o->made = calloc(1, sizeof *r);
  if (r) r->file = strdup(file);
  if (!r || !r->file) return FAIL_MEMORY(error);
  r->every = o->options.every ? o->options.every : 1;
  r->average = o->options.average ? o->options.average : 1;
  r->last = -1;
  return o->ranks->self ? TALLY_OK : tally_read_source(file, &o->options.excerpt, &o->text, error);
}

static tally_status share_text(opening *o, tally_error *error) {
  const tally_ranks *ranks = o->ranks;
  int32_t size = o->text ? (int32_t)strlen(o->text) + 1 : 0;
  TRY(ranks->broadcast(ranks->user, &size, sizeof size, error));
  if (!o->text) o->text = malloc(size ? size : 1);
  TRY(agree(ranks, o->text ? TALLY_OK : FAIL_MEMORY(error), error));
  return ranks->broadcast(ranks->user, o->text, size, error);
}

static tally_status compile(const opening *o, tally_error *error) {
  tally_recorder *r = o->made;
  TRY(tally_compile_source(o->schema, o->file, o->text, o->options.plan, &r->plan, error));
  TRY(tally_result_create_table(r->plan, o->options.axes, &r->result, error));
  if (!o->options.context) TRY(tally_context_create("auto", NULL, &r->own_context, error));
  r->context = o->options.context ? o->options.context : r->own_context;
  return TALLY_OK;
}

/* The folder comes last, so that a mistake in the plan leaves it alone. */
static tally_status open_all(opening *o, tally_recorder **recorder, tally_error *error) {
  const tally_ranks *ranks = o->ranks;
  REQUIRE(ranks, error);
  REQUIRE(ranks->merge, error);
  REQUIRE(ranks->agree, error);
  REQUIRE(ranks->broadcast, error);
  TRY(tally_recorder_check_reserved(ranks->reserved, sizeof ranks->reserved, "the ranks", error));
  TRY(agree(ranks, begin(o, recorder, error), error));
  TRY(share_text(o, error));
  TRY(agree(ranks, compile(o, error), error));
  tally_recorder *r = o->made;
  const tally_status status = ranks->self ? TALLY_OK
                                          : tally_row_writer_open(r->plan, r->result, o->folder,
                                                                  &o->options, &r->writer, error);
  TRY(agree(ranks, status, error));
  r->ranks = *ranks;
  *recorder = r;
  return TALLY_OK;
}

tally_status tally_recorder_open_together(const tally_ranks *ranks, const tally_schema *schema,
                                          const char *file, const char *folder,
                                          const tally_recorder_options *options,
                                          tally_recorder **recorder, tally_error *error) {
  opening o = {ranks, schema, file, folder};
  if (options) o.options = *options;
  tally_error cause = {TALLY_OK};
  const tally_status status = open_all(&o, recorder, &cause);
  free(o.text);
  if (status) tally_recorder_close(o.made);
  return tally_hand_over(status, &cause, error);
}

tally_status tally_recorder_open(const tally_schema *schema, const char *file, const char *folder,
                                 const tally_recorder_options *options, tally_recorder **recorder,
                                 tally_error *error) {
  static const tally_ranks alone = {0, NULL, merge_alone, agree_alone, broadcast_alone};
  return tally_recorder_open_together(&alone, schema, file, folder, options, recorder, error);
}

void tally_recorder_close(tally_recorder *recorder) {
  if (!recorder) return;
  tally_row_writer_close(recorder->writer);
  tally_result_destroy(recorder->result);
  tally_plan_destroy(recorder->plan);
  tally_context_destroy(recorder->own_context);
  if (recorder->ranks.release) recorder->ranks.release(recorder->ranks.user);
  free(recorder->file);
  free(recorder);
}

/* ---- Recording ---- */

static tally_moment schedule(const tally_recorder *r, int64_t step) {
  const int64_t wait = step % r->every ? r->every - step % r->every : 0; /* for the next row */
  const int64_t lead = wait + 1 - r->average; /* until the first step that it averages */
  return (tally_moment){.step = step,
                        .earliest = lead > INT64_MAX - step ? INT64_MAX : step + lead,
                        .due = lead <= 0,
                        .has_row = !wait};
}

int32_t tally_recorder_due(const tally_recorder *recorder, int64_t step) {
  return recorder && step >= 0 && schedule(recorder, step).due;
}

/* Names the file in a rank's own failure, before the others are told of it. */
static tally_status merge(void *recorder, tally_result *result, tally_status local,
                          tally_error *error) {
  const tally_recorder *r = recorder;
  if (local) tally_name_source(r->file, error);
  return r->ranks.merge(r->ranks.user, result, local, error);
}

static tally_status record(tally_recorder *recorder, const tally_blocks *blocks,
                           const tally_value *params, int64_t step, double time,
                           tally_error *error) {
  REQUIRE(recorder, error);
  tally_recorder *r = recorder;
  if (step < 0 || step == INT64_MAX)
    return FAIL(error, TALLY_ERROR_ARGUMENT, "the step is %" PRId64 ", and steps count from 0",
                step);
  if (step <= r->last)
    return FAIL(error, TALLY_ERROR_ARGUMENT,
                "step %" PRId64 " does not come after step %" PRId64 "; to go back, close the "
                "recorder and open it with TALLY_RESTART",
                step, r->last);
  tally_moment moment = schedule(r, step);
  moment.time = time;
  if (moment.due)
    TRY(tally_reduce_together(r->context, blocks, params, r->result, merge, r, error));
  if (moment.due || r->last < 0)
    TRY(agree(&r->ranks,
              r->writer ? tally_row_writer_record(r->writer, r->result, moment, error) : TALLY_OK,
              error));
  r->last = step;
  return TALLY_OK;
}

tally_status tally_recorder_record(tally_recorder *recorder, const tally_blocks *blocks,
                                   const tally_value *params, int64_t step, double time,
                                   tally_error *error) {
  tally_error cause = {TALLY_OK};
  return tally_hand_over(record(recorder, blocks, params, step, time, &cause), &cause, error);
}

static tally_status checkpoint(tally_recorder *recorder, tally_error *error) {
  REQUIRE(recorder, error);
  return agree(&recorder->ranks,
               recorder->writer ? tally_row_writer_checkpoint(recorder->writer, error) : TALLY_OK,
               error);
}

tally_status tally_recorder_checkpoint(tally_recorder *recorder, tally_error *error) {
  tally_error cause = {TALLY_OK};
  return tally_hand_over(checkpoint(recorder, &cause), &cause, error);
}

tally_result *tally_recorder_result(tally_recorder *recorder) {
  return recorder ? recorder->result : NULL;
}
