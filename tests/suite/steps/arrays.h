/* Arrays that steps read and write, each beside a copy of what it should hold afterwards. */
#ifndef TEST_STEPS_ARRAYS_H
#define TEST_STEPS_ARRAYS_H

#include "tools/layout.h"

/* A context, and the kind of memory that it is given. */
typedef struct setting {
  tally_context *context;
  tally_memory memory;
} setting;

/* Settings that between them have short and long tiles, few and many threads, and on a device data
 * in place and streamed through small and large buffers. Setting 0 has its data in place. */
enum { NSETTINGS = 5 };
setting make_setting(int number);

/* `count` rounds on the CPU, times TALLY_TEST_ROUNDS. A device gets fewer. */
int64_t count_rounds(int64_t count);

tally_plan *step_plan(const tally_schema *schema, const char *text);

typedef struct array {
  tally_type type;
  int ndims;
  array_layout layout;
  char *expected; /* all its bytes, with the gaps between elements; poisoned at first */
  char *placed;   /* where the setting's calls find them */
  setting on;
} array;

array *new_array(setting on, tally_type type, int ndims, array_layout layout);
array *packed_array(setting on, tally_type type, int64_t count);

/* A random layout in which no two elements are one. */
array_layout writable_layout(test_random *random, int ndims, const int64_t *extent,
                             tally_type type);

/* Up to about `most` elements, and sometimes none. */
void random_extents(test_random *random, int ndims, int64_t most, int64_t *extent);

/* In `expected`. */
char *element_at(const array *a, const int64_t *index);

/* Gives the setting the array as `expected` now is. Do so once. */
tally_view place(array *a);

/* The bytes that the setting has now. */
char *fetch(const array *a);

/* They must all be as in `expected`. */
void expect_array(const array *a);

/* One block of packed arrays, which it places unless they are already. */
tally_blocks *one_block(const tally_schema *schema, int64_t count, array *const *arrays);

/* Convert as steps must, and return whether the type takes the value. */
bool store_real(void *address, tally_type type, double value);
bool store_integer(void *address, tally_type type, int64_t value);

#endif
