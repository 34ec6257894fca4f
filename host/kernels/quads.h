/* Vectors of four doubles on any machine, loaded from and stored as floats or doubles. */
#ifndef TALLY_HOST_KERNELS_QUADS_H
#define TALLY_HOST_KERNELS_QUADS_H

#include "host/kernels/simd.h"

/* Without AVX, compilers warn that a function would pass these in another way. None is called. */
#pragma GCC diagnostic ignored "-Wpsabi"

enum { QUAD = 4 };
typedef double quad __attribute__((vector_size(QUAD * sizeof(double)), aligned(1)));
typedef float float_quad __attribute__((vector_size(QUAD * sizeof(float)), aligned(1)));
typedef uint64_t bit_quad __attribute__((vector_size(sizeof(quad))));

TALLY_INLINE int64_t size_of(bool floats) { return floats ? sizeof(float) : sizeof(double); }

TALLY_INLINE double value_at(const char *address, bool floats) {
  float narrow = 0;
  double wide = 0;
  memcpy(floats ? (void *)&narrow : &wide, address, size_of(floats));
  return floats ? narrow : wide;
}

/* GCC 12 would convert the two halves apart. */
TALLY_INLINE quad quad_at(const char *address, bool floats) {
  if (!floats) return *(const quad *)address;
#ifdef __AVX__
  return _mm256_cvtps_pd(*(const float_quad *)address);
#else
  return __builtin_convertvector(*(const float_quad *)address, quad);
#endif
}

TALLY_INLINE void put_value(char *address, double wide, bool floats) {
  const float narrow = (float)wide;
  memcpy(address, floats ? (const void *)&narrow : &wide, size_of(floats));
}

TALLY_INLINE void put_quad(char *address, quad x, bool floats) {
  if (floats)
    *(float_quad *)address = __builtin_convertvector(x, float_quad);
  else
    *(quad *)address = x;
}

/* Compilers would choose a shuffle that takes twice as long on AMD. */
TALLY_INLINE quad swap_halves(quad x) {
#ifdef __AVX__
  __asm__("vperm2f128 $1, %1, %1, %0" : "=x"(x) : "x"(x));
  return x;
#else
  return __builtin_shufflevector(x, x, 2, 3, 0, 1);
#endif
}

TALLY_INLINE quad quad_of(double x) { return (quad){x, x, x, x}; }

/* As add_aside. */
TALLY_INLINE quad add_quads(quad x, quad y) {
#ifdef __FMA__
  __m256d one = _mm256_set1_pd(1);
  __asm__("" : "+x"(one));
  return _mm256_fmadd_pd(x, one, y);
#else
  return x + y;
#endif
}

#endif
