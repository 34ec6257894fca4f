/* The suite's generator of data: blocks in any layout, and the same elements as a plain list. */
#ifndef TEST_REFERENCE_DATASET_H
#define TEST_REFERENCE_DATASET_H

#include "tools/layout.h"

enum { MOST_COLUMNS = 6, MOST_BLOCKS = 64 };

typedef struct dataset_element {
  tally_position position;
  const tally_block *block;
  const tally_value *params; /* of the call */
  tally_value columns[MOST_COLUMNS];
} dataset_element;

typedef struct dataset {
  tally_context *context;
  const tally_schema *schema;
  const tally_value *params; /* of the call; set them before adding any box */
  tally_memory memory;

  tally_blocks *blocks;
  tally_block *list;                              /* the same blocks */
  struct mirrored_array *(*arrays)[MOST_COLUMNS]; /* per block: those that hold its columns */
  int nblocks;
  dataset_element *elements;
  int64_t count, room;
  test_text description; /* of the layouts, for the note of a failure */
} dataset;

/* Starts an empty one. With `on_host` its blocks point at host memory, which a device streams. */
dataset dataset_create(tally_context *context, const tally_schema *schema, bool on_host,
                       int64_t most_elements);

/* One array for each column, cut into blocks whose ids count up from `id`. */
typedef struct dataset_box {
  int64_t extent[TALLY_MAX_DIMS], origin[TALLY_MAX_DIMS];
  int64_t side[TALLY_MAX_DIMS]; /* of the blocks; 0 leaves a dimension uncut */
  box_layout layout;
  int64_t id;
  const tally_value *params; /* of its blocks; NULL gives each its id as the only one */
  /* Each column's values in C order: doubles for a real type, and otherwise int64_t. The elements
   * get what is read back, which differs where a type narrows or a layout broadcasts. NULL gives a
   * column random bits. */
  const void *values[MOST_COLUMNS];
} dataset_box;

void dataset_add(dataset *data, const dataset_box *box, test_random *random);

/* Where a test sets what a call must write to a column of element `i`. */
char *dataset_expected(const dataset *data, int64_t i, int column);

/* Every byte of every array must be as the test has set it, or else as it was laid out. */
void expect_dataset(const dataset *data);

/* Each gives reals, or after the semicolon integers. */
typedef enum distribution {
  SMOOTH,          /* from -3 to 5; from -40 to 100 */
  FEW_VALUES,      /* 0, 1, 2 or 3, so that extremes tie */
  OFF_CENTRE,      /* smooth, plus a million */
  SPECIAL,         /* smooth, with a few NaNs, infinities and zeros; any bits */
  QUARTERS,        /* multiples of 1/4 from -32 to 32, whose sums are exact; from -10 to 10 */
  QUARTER_WEIGHTS, /* multiples of 1/4 from 0 to 2 */
  NORMAL,          /* from -10 to 10 */
  UNIFORM_WEIGHTS  /* from 0 to 1, of which a fifth are 0 */
} distribution;

/* Values for a box's column of this type. A u64 column always gets any bits. */
void *random_values(test_random *random, distribution kind, tally_type type, int64_t count);

#endif
