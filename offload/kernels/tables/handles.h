/* Lets all teams add to one table in device memory, for any primitive, and without waiting.
 *
 * The states lie in a pool, and each cell has the handle of one. A thread takes a cell's state by
 * exchanging that handle for the handle of an unused state, adds to it, and exchanges it back. A
 * thread that comes in between finds the unused state, and starts that from empty. Whoever gets a
 * state in use when it gives one back has to merge the two. So a crowded cell has several states at
 * times, which threads fill and merge side by side, and it has one again when all have finished. */
#ifndef TALLY_OFFLOAD_KERNELS_TABLES_HANDLES_H
#define TALLY_OFFLOAD_KERNELS_TABLES_HANDLES_H

#include "offload/kernels/tables/state.h"

/* A handle is twice a state's number in the pool, plus this if the state has elements. */
enum { IN_USE = 1 };

TALLY_INLINE int64_t unused_handle(int64_t number) { return 2 * number; }
TALLY_INLINE int64_t number_in_pool(int64_t handle) { return handle >> 1; }

TALLY_INLINE tally_word *pooled_state(const tally_keys_args *args, int64_t handle) {
  return args->tables + number_in_pool(handle) * args->plan.words;
}

/* The handles of this worker's two states. Both are unused, except from take_state until
 * give_state_back. */
TALLY_INLINE int64_t *own_handles(const tally_keys_args *args) {
  const int64_t worker = (int64_t)opaque(omp_get_team_num()) * args->workers + omp_get_thread_num();
  return args->handles + args->cells + TALLY_WORKER_STATES * worker;
}

/* This orders no other access on NVIDIA's GPUs. So callers flush before they give a state away,
 * and again before they touch one that they have received. */
TALLY_INLINE int64_t exchange_handle(const tally_keys_args *args, int64_t cell, int64_t given) {
  return __atomic_exchange_n(args->handles + cell, given, __ATOMIC_ACQ_REL);
}

TALLY_INLINE tally_word *take_state(const tally_keys_args *args, int64_t cell) {
  int64_t *own = own_handles(args);
  const int64_t taken = own[0] = exchange_handle(args, cell, own[0]);
  flush_memory();
  if (!(taken & IN_USE)) clear_state(&args->plan, pooled_state(args, taken));
  return pooled_state(args, taken);
}

/* If another thread has given the cell a state meanwhile, the first exchange returns that. This
 * thread then takes the cell's state out again, merges the two, and starts over. */
TALLY_INLINE void give_state_back(const tally_keys_args *args, int64_t cell) {
  int64_t *own = own_handles(args);
  for (;;) {
    flush_memory();
    own[0] = exchange_handle(args, cell, own[0] | IN_USE);
    if (!(own[0] & IN_USE)) return;
    const int64_t other = exchange_handle(args, cell, own[1]);
    own[1] = other & ~(int64_t)IN_USE;
    flush_memory();
    if (other & IN_USE)
      merge_state(&args->plan, pooled_state(args, own[0]), pooled_state(args, other));
  }
}

#endif
