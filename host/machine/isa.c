/* Lists the instruction sets that were built, and asks the processor which it can run. */
#include "host/machine/isa.h"

#include "base/error.h"
#include "host/build.h"

#include <stdlib.h>

extern const tally_kernels tally_kernels_baseline, tally_kernels_avx2, tally_kernels_avx512;
/* Linked into the tests alone: AVX-512's eight lanes in baseline instructions. */
extern const tally_kernels tally_kernels_wide __attribute__((weak, visibility("hidden")));

typedef struct choice {
  const char *name;
  const tally_kernels *kernels; /* NULL if they were not built, or cannot run here */
} choice;

static const tally_kernels *avx2(void) {
#if TALLY_HAVE_AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return &tally_kernels_avx2;
#endif
  return NULL;
}

static const tally_kernels *avx512(void) {
#if TALLY_HAVE_AVX512
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw"))
    return &tally_kernels_avx512;
#endif
  return NULL;
}

tally_status tally_kernels_choose(const char *name, const tally_kernels **kernels,
                                  tally_error *error) {
  const choice widest_first[] = {{"avx512", avx512()},
                                 {"avx2", avx2()},
                                 {"baseline", &tally_kernels_baseline},
                                 {&tally_kernels_wide ? "wide" : "", &tally_kernels_wide}};
  const bool from_environment = !name || !*name;
  if (from_environment) name = getenv("TALLY_ISA"); // NOLINT(concurrency-mt-unsafe)
  const tally_text wanted = tally_text_of(name ? name : "");
  const char *origin = from_environment ? " in TALLY_ISA" : "";

  for (size_t i = 0; i < sizeof widest_first / sizeof *widest_first; i++) {
    const choice *candidate = &widest_first[i];
    if (wanted.length ? !tally_text_is(wanted, candidate->name) : !candidate->kernels) continue;
    if (!candidate->kernels)
      return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                        "this processor or build lacks the instruction set '%s'%s", candidate->name,
                        origin);
    *kernels = candidate->kernels;
    return TALLY_OK;
  }
  return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                    "unknown instruction set '%.*s'%s; it can be baseline, avx2 or avx512",
                    TALLY_SHOW(wanted), origin);
}
