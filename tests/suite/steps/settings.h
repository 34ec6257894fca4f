/* What the tests of steps share: their contexts, and data to read and to write. */
#ifndef TEST_STEPS_SETTINGS_H
#define TEST_STEPS_SETTINGS_H

#include "reference/arrays.h"
#include "reference/parser.h"

/* Settings that between them have short and long tiles, few and many threads, and on a device data
 * in place and streamed through small and large buffers. Setting 0 has its data in place. */
enum { NSETTINGS = 5 };
setting make_setting(int number);

/* `count` rounds on the CPU, times TALLY_TEST_ROUNDS. A device gets fewer. */
int64_t count_rounds(int64_t count);

tally_plan *step_plan(const tally_schema *schema, const char *text);

/* The name of a type from `first` to `last`. */
const char *random_type(test_random *random, tally_type first, tally_type last);

/* An awkward box of up to about `most` elements, and sometimes none. It has no values yet. */
dataset_box random_box(test_random *random, int ndims, int64_t most);

dataset dataset_on(setting on, const tally_schema *schema, int64_t most_elements);

/* Blocks of the same extents as those of `from`, whose boxes are uncut. So element i of one
 * corresponds to element i of the other. */
dataset outputs_for(const dataset *from, const char *columns, box_layout layout,
                    test_random *random);

/* One block of packed arrays, which it places unless they are already. */
tally_blocks *one_block(const tally_schema *schema, int64_t count, array *const *arrays);

#endif
