/* The portable kernel on a device. */
#include "offload/kernels/kernels.h"
#include "portable/kernel.h"

void tally_kernel_portable(int device, const tally_portable_pass *on_host,
                           const tally_portable_pass *on_device, tally_word *state) {
#if __has_feature(thread_sanitizer)
  /* ThreadSanitizer knows how `parallel` orders threads, but not `teams`, and a combined construct
   * leaves no place to tell it. */
  tally_portable_pass one_team = *on_host;
  one_team.teams = 1;
  on_host = &one_team;
#endif
  reduce_portably(on_host, on_device, device, state);
}
