/* Lets Criterion start under ThreadSanitizer on x86-64.
 *
 * Criterion maps its shared arenas at 0x2000'0000'0000 + 16 MiB * rand_r(), most of which the
 * sanitizer keeps for itself. This rand_r, which nothing else here calls, picks addresses just
 * below the executable, where programs may map. */
#include <stdatomic.h>
#include <stdlib.h>

enum { FIRST_SLOT = 0x350000, SLOTS = 0x4000 }; /* 0x5500'0000'0000 to 0x5540'0000'0000 */

/* NOLINTNEXTLINE(readability-non-const-parameter) */
int rand_r(unsigned *seed) {
  static atomic_uint calls;
  return FIRST_SLOT + (int)((*seed + calls++) % SLOTS);
}
