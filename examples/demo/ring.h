/* The application: a proton beam in a small ring. Nothing here calls Tally. */
#ifndef DEMO_RING_H
#define DEMO_RING_H

#include <stdbool.h>
#include <stdint.h>

#define RING_APERTURE 0.025         /* the pipe's radius, in metres */
#define RING_CHARGE 1.602176634e-19 /* of one proton, in coulombs */

enum { X, Y, T, PX, PY, PT, SX, SY, SZ, W, REAL_COLUMNS };

typedef struct beam {
  int64_t count;
  double *real[REAL_COLUMNS];
  uint64_t *idcpu; /* as in AMReX, the top bit is set while the particle is valid */
} beam;

/* Makes the same beam every time. Returns false if memory runs out; destroy the beam either way. */
bool beam_create(beam *particles, int64_t count);
void beam_destroy(beam *particles);

/* Takes the beam once around the ring. A particle that meets the pipe stays there, invalid. */
void ring_turn(const beam *particles);

#endif
