/* One pass of a whole reduction that has exact sums. It is that of kernels/reduce.h, but each team
 * keeps those sums in device memory, and adds them to the total with atomics when it is done. The
 * including file defines KERNEL_FUNCTION and KERNEL_GENERAL. */
#define KERNEL_EXACT true
#include "offload/interface/exact.h"
#include "offload/kernels/whole/reduce.h"

/* 0 for a sink of another kind. */
TALLY_INLINE int32_t words_of(const tally_whole_sink *sink) {
  return sink->kind == TALLY_SINK_EXACT ? TALLY_EXACT_WORDS(sink->count) : 0;
}

TALLY_INLINE void clear_sums(const tally_whole_args *args, tally_pass_sums *sums) {
  for (int32_t s = 0; s < args->nsinks; s++)
    for (int32_t w = omp_get_thread_num(); w < words_of(&args->sinks[s]);
         w += omp_get_num_threads())
      sums->of[s][w].integer = 0;
}

TALLY_INLINE void add_sums(const tally_whole_args *args, tally_pass_sums *total,
                           const tally_pass_sums *sums) {
  for (int32_t s = 0; s < args->nsinks; s++)
    for (int32_t w = omp_get_thread_num(); w < words_of(&args->sinks[s]);
         w += omp_get_num_threads()) {
      const tally_exact sum = {total->of[s], args->sinks[s].count, true};
      const int64_t word = __atomic_load_n(&sums->of[s][w].integer, __ATOMIC_RELAXED);
      if (w != TALLY_EXACT_MARKS)
        tally_exact_deposit(sum, w - TALLY_EXACT_LIMBS, word);
      else if (word)
        tally_exact_mark(sum, word);
    }
}

TALLY_INLINE void move_sums(const tally_whole_args *args, tally_pass_sums *to,
                            tally_pass_sums *from) {
  for (int32_t s = 0; s < args->nsinks; s++)
    for (int32_t w = omp_get_thread_num(); w < words_of(&args->sinks[s]);
         w += omp_get_num_threads())
      to->of[s][w].integer = __atomic_exchange_n(&from->of[s][w].integer, 0, __ATOMIC_RELAXED);
}

/* reduce_turns() starts and ends with a barrier. */
TALLY_INLINE void exact_pass(const tally_exact_args *args, team_memory *team) {
  const tally_whole_args *whole = &args->whole;
  if (omp_get_thread_num() == 0) team->sums = &args->partials[omp_get_team_num()];
  clear_sums(whole, &args->partials[omp_get_team_num()]);
  reduce_turns(whole, team);
  add_sums(whole, args->total, team->sums);
  if (!finishes_last(whole, team)) return;
  move_sums(whole, args->outcome, args->total);
  finish_pass(whole, team);
}

#define KERNEL_LAUNCH tally_exact_args
#define KERNEL_TEAM team_memory
#define KERNEL_BODY exact_pass
#include "offload/kernels/region.h"
