/* Jobs that grow in one way each, up to a limit of Tally's or ten times a usual size. */
#ifndef TEST_GROWTH_SHAPES_H
#define TEST_GROWTH_SHAPES_H

#include <tally.h>

typedef struct shape {
  const char *name;
  int64_t largest;
  tally_status (*run)(int64_t size, tally_error *error);
  tally_status expected; /* up to the largest size */
  tally_status beyond;   /* at ten times that; TALLY_OK if there is no limit, and it is not tried */
} shape;

extern const shape shapes[]; /* the last has no name */

#endif
