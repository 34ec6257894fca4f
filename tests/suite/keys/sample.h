/* Random two-dimensional blocks, and what a plain loop over their elements makes of them. */
#ifndef TEST_KEYS_SAMPLE_H
#define TEST_KEYS_SAMPLE_H

#include "keys/strategies.h"

enum { SAMPLE_LEVELS = 3, SAMPLE_SPECIES = 4 };

typedef struct sample_element {
  int64_t block_id, index[2], level;
  double x, y, w; /* y is a float */
  int64_t n;      /* from -10 to 10 */
  int64_t k, species;
} sample_element;

typedef enum key_pattern {
  KEYS_UNIFORM,
  KEYS_SORTED,
  KEYS_EQUAL,
  KEYS_MOSTLY_ONE,
  NKEY_PATTERNS
} key_pattern;

typedef struct sample_recipe {
  int64_t nblocks, rows, columns; /* each block has at most this many, and the first exactly */
  int64_t nkeys;                  /* of k */
  key_pattern pattern;
  bool awkward; /* layouts */
} sample_recipe;

typedef struct sample {
  tally_context *context;
  const tally_schema *schema;
  tally_blocks *blocks;
  sample_element *elements;
  int64_t count;
  int64_t origin[2], extent[2]; /* of the box that bounds the blocks */
} sample;

sample sample_create(tally_context *context, test_random *random, sample_recipe recipe);

typedef struct grouping {
  const char *lines; /* `by`, and any `where` */
  int64_t key_cells;
  int64_t (*cell)(const sample_element *element); /* among those, or -1 if it is left out */
  int32_t nkept, kept[2];
  tally_plan_options options;
} grouping;

/* Reduces the sample with a plan that has every primitive, into a result and into arrays, and
 * compares every cell of both with the reference. */
void check_grouping(const sample *data, grouping groups);

#endif
