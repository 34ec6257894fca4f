/* Notices a fork, after which the child cannot use its parent's devices. */
#include "offload/runtime/fork.h"

#include "base/error.h"

#include <pthread.h>

static _Atomic bool opened;
static bool lost;

static void in_child(void) { lost = opened; }

__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(NULL, NULL, in_child); }

void tally_devices_note_open(void) { opened = true; }

bool tally_devices_are_lost(void) { return lost; }

tally_status tally_devices_check(tally_error *error) {
  if (!lost) return TALLY_OK;
  return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                    "this process was forked after its parent had opened a device, which does not "
                    "survive a fork; use cpu here, or fork before making any other context (in "
                    "Python, use multiprocessing's spawn or forkserver)");
}
