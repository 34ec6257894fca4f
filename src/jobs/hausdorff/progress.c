/* Calls the progress callback often enough for a person, and too seldom to cost anything. */
#include "base/error.h"
#include "base/fpstate.h"
#include "jobs/hausdorff/job.h"

#include <omp.h>

static const double REPORT_SHARE = 0.01;
static const double REPORT_SECONDS = 0.1;

bool tally_report(tally_reporter *reporter, double done) {
  if (!reporter->callback || reporter->refusal) return !reporter->refusal;
  const double now = omp_get_wtime();
  if (done < 1 && done < reporter->done + REPORT_SHARE && now < reporter->time + REPORT_SECONDS)
    return true;
  reporter->done = fmin(fmax(done, reporter->done), 1);
  reporter->time = now;
  /* The callback may change the floating-point modes. */
  const tally_fpstate ours = tally_fpstate_enter();
  reporter->refusal = reporter->callback(reporter->user, reporter->done);
  tally_fpstate_leave(&ours);
  return !reporter->refusal;
}

tally_status tally_reporter_status(const tally_reporter *reporter, tally_error *error) {
  if (!reporter->refusal) return TALLY_OK;
  return TALLY_FAIL(error, TALLY_ERROR_CALLBACK,
                    "cancelled: the progress callback returned %d with %.0f%% done",
                    reporter->refusal, 100 * reporter->done);
}
