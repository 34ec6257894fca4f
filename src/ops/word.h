/* The unit of all computation and state. The headers under ops/ compile for the host and for
 * devices, so that each operation has one definition. */
#ifndef TALLY_OPS_WORD_H
#define TALLY_OPS_WORD_H

#include <assert.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* Inlining and unrolling keep a kernel in registers. In builds for testing or debugging they
 * would only cost compile time: 43 s in place of 1 s for one file without optimisation. */
#if defined(TALLY_SANITIZED) || defined(TALLY_MODULE_EMU) || defined(TALLY_ONLY_FOR_TESTS) ||      \
    !defined(__OPTIMIZE__)
#define TALLY_INLINE static inline
#define TALLY_UNROLL
#elif defined(__clang__)
#define TALLY_INLINE static inline __attribute__((always_inline))
#define TALLY_UNROLL _Pragma("unroll")
#else
#define TALLY_INLINE static inline __attribute__((always_inline))
#define TALLY_UNROLL _Pragma("GCC unroll 16")
#endif

/* Keeps a loop from being unrolled, which would cost a GPU thread registers. */
#ifdef __clang__
#define TALLY_ROLLED _Pragma("nounroll")
#else
#define TALLY_ROLLED
#endif

/* Marks what cannot happen. A build with assertions stops there. */
#define TALLY_UNREACHABLE() (assert(!"unreachable"), __builtin_unreachable())

typedef union tally_word {
  int64_t integer;
  double real;
} tally_word;

TALLY_INLINE tally_word tally_word_real(double x) { return (tally_word){.real = x}; }
TALLY_INLINE tally_word tally_word_integer(int64_t x) { return (tally_word){.integer = x}; }
TALLY_INLINE int64_t tally_bits(double x) { return tally_word_real(x).integer; }
TALLY_INLINE double tally_from_bits(int64_t x) { return tally_word_integer(x).real; }

/* When LLVM 19 inlines a call that is passed a struct straight from memory, it forgets the
 * alignment, and an NVIDIA GPU then reads it byte by byte. So code that runs there passes a copy:
 * a local variable, or what this function and its like return. */
TALLY_INLINE tally_word tally_word_at(const tally_word *word) { return *word; }

TALLY_INLINE bool tally_is_finite(double x) { return __builtin_fabs(x) < __builtin_inf(); }

#endif
