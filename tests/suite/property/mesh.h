/* Random data: a schema, blocks in random layouts, and the same elements as a plain list. */
#ifndef TEST_MESH_H
#define TEST_MESH_H

#include "support/harness.h"

enum { MESH_MOST_COLUMNS = 6 };

typedef struct mesh_element {
  tally_position position;
  tally_value columns[MESH_MOST_COLUMNS];
  const tally_block *block;
  const tally_value *params; /* of the call */
} mesh_element;

typedef struct mesh {
  const tally_schema *schema; /* with two call parameters and two block parameters */
  const tally_value *params;
  tally_memory memory;
  tally_block *blocks;
  int nblocks;
  mesh_element *elements;
  int64_t count;
  test_text description;
} mesh;

/* It has at most `most_elements`. */
mesh random_mesh(test_random *random, tally_context *context, int64_t most_elements);

#endif
