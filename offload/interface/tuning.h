/* The primitives for which devices have tuned code.
 *
 * A primitive needs no row here. Without one, axis and keyed reductions run it through
 * tally_form_add and tally_form_merge, and the tuned kernel of whole reductions leaves it out. */
#ifndef TALLY_OFFLOAD_INTERFACE_TUNING_H
#define TALLY_OFFLOAD_INTERFACE_TUNING_H

#include "ops/primitives.h"

/* How a thread holds an accumulator in registers. */
typedef enum tally_sink_kind {
  TALLY_SINK_NONE,     /* it does not */
  TALLY_SINK_SCALARS,  /* as its state: at most TALLY_SCALAR_WORDS, with a value and no extras */
  TALLY_SINK_PANEL,    /* as sums about a shift, a panel at a time */
  TALLY_SINK_POWERS,   /* as sums of powers about a shift, three columns at a time */
  TALLY_SINK_POSITION, /* as the best element so far */
  TALLY_SINK_EXACT     /* as a window of slices */
} tally_sink_kind;

enum { TALLY_SCALAR_WORDS = 2 };

/* X(primitive, sink, atomic). `atomic` says that kernels/tables/atomic.h can add to a state that
 * other threads are adding to, so that a keyed reduction need not sort its tiles for it. */
#define TALLY_TUNED_PRIMITIVES(X)                                                                  \
  X(TALLY_ADD, TALLY_SINK_SCALARS, true)                                                           \
  X(TALLY_RANGE, TALLY_SINK_SCALARS, true)                                                         \
  X(TALLY_PRODUCT, TALLY_SINK_SCALARS, false)                                                      \
  X(TALLY_ARGMIN, TALLY_SINK_POSITION, false)                                                      \
  X(TALLY_ARGMAX, TALLY_SINK_POSITION, false)                                                      \
  X(TALLY_MOMENTS, TALLY_SINK_PANEL, false)                                                        \
  X(TALLY_HIGHER_MOMENTS, TALLY_SINK_POWERS, false)                                                \
  X(TALLY_EXACT, TALLY_SINK_EXACT, true)

typedef struct tally_device_tuning {
  tally_sink_kind sink;
  bool atomic;
} tally_device_tuning;

/* For the host. Kernels expand the table themselves, to get code for each constant primitive. */
static inline tally_device_tuning tally_device_tuning_of(const tally_form *form) {
#define TALLY_ROW(primitive, sink, atomic) [primitive] = {sink, atomic},
  static const tally_device_tuning rows[TALLY_NPRIMITIVES] = {TALLY_TUNED_PRIMITIVES(TALLY_ROW)};
#undef TALLY_ROW
  return rows[form->primitive];
}

#endif
