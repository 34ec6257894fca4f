/* The application: a proton beam in a small ring. Nothing here calls Tally. */
#ifndef DEMO_RING_H
#define DEMO_RING_H

#include <stdbool.h>
#include <stdint.h>

#define RING_APERTURE 0.020         /* the collimator's radius, in metres */
#define RING_CHARGE 1.602176634e-19 /* of one proton, in coulombs */

enum { X, Y, T, PX, PY, PT, SX, SY, SZ, W, REAL_COLUMNS };

typedef struct beam {
  int64_t count;
  double *real[REAL_COLUMNS];
  uint64_t *idcpu; /* as in AMReX: a valid particle's top bit, and its number */
} beam;

/* Makes the same beam every time. Returns false if memory runs out; destroy the beam either way. */
bool beam_create(beam *particles, int64_t count);
void beam_destroy(beam *particles);

/* The text of an elementwise plan that takes a particle once around the ring. Its outputs are the
 * new values of the columns before W. Returns NULL if memory runs out; free it. */
char *ring_turn_text(void);

#endif
