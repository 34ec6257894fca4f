/* What is the same for every vendor. */
#include "base/error.h"
#include "offload/runtime/drivers/driver.h"

const tally_driver *const tally_drivers[] = {&tally_nvidia_driver, &tally_amd_driver, NULL};

tally_current tally_current_save(const tally_driver *driver) {
  return driver && driver->save ? (tally_current){driver, driver->save()} : (tally_current){0};
}

void tally_current_restore(const tally_current *saved) {
  if (saved->driver) saved->driver->restore(saved->context);
}

tally_status tally_wait_for_gpus(tally_pending pending, tally_error *error) {
  if (pending.wait == TALLY_WAIT_NONE) return TALLY_OK;
  for (const tally_driver *const *driver = tally_drivers; *driver; driver++)
    TALLY_TRY((*driver)->wait(TALLY_NONE, pending, error));
  return TALLY_OK;
}
