/* What is the same for every vendor. */
#include "base/error.h"
#include "offload/runtime/drivers/driver.h"
#include "offload/runtime/fork.h"

const tally_driver *const tally_drivers[] = {&tally_nvidia_driver, &tally_amd_driver, NULL};

tally_current tally_current_save(const tally_driver *driver) {
  if (!driver || !driver->save || tally_devices_are_lost()) return (tally_current){0};
  return (tally_current){driver, driver->save()};
}

void tally_current_restore(const tally_current *saved) {
  if (saved->driver) saved->driver->restore(saved->context);
}

tally_status tally_wait_for_gpus(tally_pending pending, tally_error *error) {
  if (pending.wait == TALLY_WAIT_NONE) return TALLY_OK;
  if (tally_devices_are_lost())
    return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                      "this process was forked after its parent had opened a device, whose work "
                      "and managed memory a child does not get; copy the data to ordinary memory "
                      "before the fork, and declare that as TALLY_HOST");
  for (const tally_driver *const *driver = tally_drivers; *driver; driver++)
    TALLY_TRY((*driver)->wait(TALLY_NONE, pending, error));
  return TALLY_OK;
}
