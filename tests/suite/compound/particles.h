/* The data of the tests of groups, stages and quantiles, and a check that needs no reference. */
#ifndef TEST_COMPOUND_PARTICLES_H
#define TEST_COMPOUND_PARTICLES_H

#include "keys/strategies.h"

enum { SPECIES = 3 };

/* `x` and `px` are normal, `z` is uniform from -0.1 to 1.1, and `w` is a whole number from 1 to 4.
 */
typedef struct particles {
  test_table *table;
  int64_t count;
  double *x, *px, *z, *w;
  int32_t *species;
} particles;

particles make_particles(int64_t count);

/* The cells of an output. */
int64_t cells_of(const tally_result *result, const char *name);

/* Expects an output to have the cells of output `v` of an ordinary plan, nearly. */
void expect_as_plan(const particles *p, tally_result *result, const char *name, const char *text);

void expect_close(double value, double expected);

#endif
