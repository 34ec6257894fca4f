/* The portable kernel on a device. */
#include "offload/kernels/kernels.h"
#include "portable/kernel.h"

void tally_kernel_portable(int device, const tally_portable_pass *on_host,
                           const tally_portable_pass *on_device, tally_word *state) {
  reduce_portably(on_host, on_device, device, state);
}
