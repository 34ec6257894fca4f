/* Puts a thread in the default floating-point state (round to nearest, subnormals on, traps masked)
 * and gives the caller's modes and flags back afterwards.
 *
 * Compilers move arithmetic freely across these, so keep it in a function of its own between them.
 */
#ifndef TALLY_BASE_FPSTATE_H
#define TALLY_BASE_FPSTATE_H

#if defined(__NVPTX__) || defined(__AMDGPU__)

/* GPUs always round to nearest, keep subnormals and never trap. */
typedef int tally_fpstate;
static inline tally_fpstate tally_fpstate_enter(void) { return 0; }
static inline void tally_fpstate_leave(const tally_fpstate *saved) { (void)saved; }

#elif defined(__x86_64__)
#include <xmmintrin.h>

/* Doubles use only the SSE unit. Its one register is saved in a few cycles, where <fenv.h> takes
 * hundreds for the x87 state. */
typedef unsigned tally_fpstate;

static inline tally_fpstate tally_fpstate_enter(void) {
  const unsigned saved = _mm_getcsr();
  if ((saved & ~_MM_EXCEPT_MASK) != _MM_MASK_MASK) _mm_setcsr(_MM_MASK_MASK);
  return saved;
}

static inline void tally_fpstate_leave(const tally_fpstate *saved) {
  if (_mm_getcsr() != *saved) _mm_setcsr(*saved);
}

#else
#include <fenv.h>

typedef fenv_t tally_fpstate;

static inline tally_fpstate tally_fpstate_enter(void) {
  fenv_t saved;
  fegetenv(&saved);
  fesetenv(FE_DFL_ENV);
  return saved;
}

static inline void tally_fpstate_leave(const tally_fpstate *saved) { fesetenv(saved); }
#endif

#endif
