/* The tuned path into one state: each primitive's accumulator is kept in SIMD lanes, which its
 * kernels add tiles to, and which are folded into the state now and then. */
#ifndef TALLY_HOST_ACCUMULATE_LANES_H
#define TALLY_HOST_ACCUMULATE_LANES_H

#include "host/evaluate/evaluator.h"
#include "host/kernels/whole/kernels.h"

typedef struct tally_lane_methods {
  /* Adds the tasks of a bundle to the evaluator's program. `sink` is its first accumulator. */
  void (*bind)(tally_evaluator *evaluator, tally_lane_sink *sink, const tally_bundle *bundle);
  int32_t vectors; /* in the lanes, besides those of any panels and extras */
  /* Empties the lanes, to go on from the sink's state. It may be NULL if `fold` is. */
  void (*start)(tally_lane_sink *sink);
  /* Moves what the lanes hold into that state. NULL if the kernels add straight to the state. */
  void (*fold)(const tally_lane_sink *sink);
  int32_t vectors_per_extra;
} tally_lane_methods;

/* Indexed by primitive. One whose row is empty takes the plain path. */
extern const tally_lane_methods tally_lane_methods_of[TALLY_NPRIMITIVES];

/* Appends a task that adds to the sink's lanes from vector `vector` on. `kernel` is the pair
 * without and with a mask. */
tally_task *tally_add_lane_task(tally_evaluator *evaluator, tally_lane_sink *sink,
                                const tally_task_kernel *kernel, int64_t vector, int32_t cost);

/* The same for a kernel with so little to do that memory sets its pace. Such a kernel issues its
 * own prefetches, and can step from row to row. */
tally_task *tally_add_light_task(tally_evaluator *evaluator, tally_lane_sink *sink,
                                 const tally_task_kernel *kernel, int32_t cost);

/* Makes the sink's extras operands of the task, as far as they fit, so that they are prefetched. */
void tally_list_extras(tally_task *task, const tally_lane_sink *sink);

/* The method of positions, in positions.c. */
void tally_position_start(tally_lane_sink *sink);

/* The methods of moments, in moments.c. */
void tally_moments_bind(tally_evaluator *evaluator, tally_lane_sink *sink,
                        const tally_bundle *bundle);
void tally_moments_start(tally_lane_sink *sink);
void tally_moments_fold(const tally_lane_sink *sink);

/* A selected element with at least half the average weight of the tile's elements from `first` up
 * to `end`, whose total `weight` is given. It lies within sqrt(2 count) standard deviations of
 * their mean. */
int64_t tally_heavy_element(const tally_task *task, const tally_word *const *at, int64_t first,
                            int64_t end, double weight);

/* The methods of third and fourth moments, in higher_moments.c. */
void tally_higher_bind(tally_evaluator *evaluator, tally_lane_sink *sink,
                       const tally_bundle *bundle);
void tally_higher_start(tally_lane_sink *sink);
void tally_higher_fold(const tally_lane_sink *sink);

static inline tally_word *tally_lanes_vector(const tally_lane_sink *sink, int64_t vector) {
  return sink->lanes + vector * sink->width;
}

static inline void tally_lanes_fill(const tally_lane_sink *sink, int64_t vector, tally_word value) {
  tally_word *lanes = tally_lanes_vector(sink, vector);
  for (int l = sink->width - 1; l >= 0; l--) lanes[l] = value;
}

static inline double tally_lanes_total(const tally_lane_sink *sink, int64_t vector) {
  const tally_word *lanes = tally_lanes_vector(sink, vector);
  double total = 0;
  for (int l = 0; l < sink->width; l += 2) total += lanes[l].real + lanes[l + 1].real;
  return total;
}

#endif
