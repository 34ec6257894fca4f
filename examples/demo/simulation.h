/* Tracks the beam on one target, with diagnostics after every turn. */
#ifndef DEMO_SIMULATION_H
#define DEMO_SIMULATION_H

#include <stdbool.h>
#include <tally.h>

enum { MAX_SNAPSHOTS = 11, MAX_CELLS = 16384 /* of all outputs */ };

/* The names that a plan may use. */
extern const tally_schema demo_schema;

/* The value of one cell of an output. The fields of the other kinds are zero. */
typedef struct reading {
  double real;
  int64_t integer;  /* also a position's particle, or -1 for none */
  uint64_t natural; /* an unsigned output, such as a particle's idcpu */
} reading;

typedef struct simulation {
  char target[32];
  bool simulated; /* the device is the simulated GPU of tests/gpusim */
  int nsnapshots;
  int64_t turns[MAX_SNAPSHOTS];              /* evenly spread, from 0 to the last */
  int32_t first_cell[TALLY_MAX_OUTPUTS + 1]; /* of each output, among the readings */
  reading readings[MAX_SNAPSHOTS][MAX_CELLS];
  double particles_per_second; /* of the reduction alone */
} simulation;

/* `record` must be zeroed. */
tally_status simulate(tally_context *context, const tally_plan *plan, int64_t particles,
                      int64_t turns, simulation *record, tally_error *error);

#endif
