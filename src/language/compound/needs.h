/* Finds which nodes of a compound plan's graph its selected outputs need, and for what. */
#ifndef TALLY_LANGUAGE_COMPOUND_NEEDS_H
#define TALLY_LANGUAGE_COMPOUND_NEEDS_H

#include "planner/assemble.h"
#include "planner/staging.h"

enum {
  TALLY_NEEDED_ON_HOST = 1,   /* by the compound plan's own arithmetic */
  TALLY_NEEDED_BY_PART = 2,   /* for each element */
  TALLY_NEEDED_FOR_CELLS = 4, /* by a part that reduces cells */
  TALLY_NEEDED_LATER = 8      /* by an intermediate */
};

typedef struct tally_needs {
  unsigned char *nodes;
  bool *intermediates;
  uint64_t keys; /* a bit for each */
} tally_needs;

/* The outputs may be those of an elementwise plan. */
tally_needs tally_find_needs(const tally_graph *graph, const tally_outputs *outputs);

#endif
