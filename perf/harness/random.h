/* Random numbers by position (the SplitMix64 mixer), so that data does not depend on the threads
 * that make it. */
#ifndef BENCH_RANDOM_H
#define BENCH_RANDOM_H

#include <math.h>
#include <stdint.h>

static inline uint64_t bench_random_bits(int stream, int64_t index) {
  uint64_t bits = (((uint64_t)stream << 48) + (uint64_t)index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

/* Uniform in [low, high). */
static inline double bench_random(int stream, int64_t index, double low, double high) {
  return low + (high - low) * 0x1p-53 * (double)(int64_t)(bench_random_bits(stream, index) >> 11);
}

/* Normal, by Box and Muller's transform. It uses the next stream too. */
static inline double bench_normal(int stream, int64_t index) {
  return sqrt(-2 * log(1 - bench_random(stream, index, 0, 1))) *
         cos(bench_random(stream + 1, index, 0, 2 * M_PI));
}

#endif
