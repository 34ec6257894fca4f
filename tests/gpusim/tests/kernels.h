#ifndef GPUSIM_TESTS_KERNELS_H
#define GPUSIM_TESTS_KERNELS_H

#include <stdint.h>

enum { TEAMS = 3, THREADS = 64, WORDS = TEAMS * THREADS };

/* Each is a kernel's body. Those after the first have one fault each, or else test one thing. */
// clang-format off
#define BODIES(X)                                                                                  \
  X(sound)                                                                                         \
  X(past_allocation) X(past_team_variable) X(host_pointer) X(misaligned) X(unwritten_device)       \
  X(unwritten_team) X(unfinished_copy) X(divergent_barrier) X(divergent_warp) X(race)              \
  X(race_in_warp) X(thread_order) X(team_order) X(shuffles) X(votes) X(warp_sync)                  \
  X(side_by_side) X(scattered)
// clang-format on

#define AS_ENUMERATOR(name) BODY_##name,
typedef enum body { BODIES(AS_ENUMERATOR) NBODIES } body;

/* Runs a body on GPU 0, with a word of `in` and of `out` for each thread. */
__attribute__((visibility("default"))) void run_body(body which, const int32_t *in, int32_t *out);

#endif
