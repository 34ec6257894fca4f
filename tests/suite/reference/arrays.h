/* The arrays that tests give to Tally, each beside a copy of what it should hold afterwards. */
#ifndef TEST_REFERENCE_ARRAYS_H
#define TEST_REFERENCE_ARRAYS_H

#include "tools/layout.h"

/* A context, and the kind of memory that it is given. */
typedef struct setting {
  tally_context *context;
  tally_memory memory;
} setting;

typedef struct mirrored_array {
  tally_type type;
  int ndims;
  array_layout layout;
  char *expected; /* all its bytes, with the gaps between elements; signalling NaNs at first */
  char *placed;   /* where the setting's calls find them */
  setting on;
} array;

array *new_array(setting on, tally_type type, int ndims, array_layout layout);
array *packed_array(setting on, tally_type type, int64_t count);
array *array_in_layout(setting on, tally_type type, int ndims, const int64_t *extent,
                       box_layout layout, test_random *random);

/* In `expected`. */
char *element_at(const array *a, const int64_t *index);

/* Gives the setting a new copy of the array, as `expected` now is. */
tally_view place(array *a);

/* The bytes that the setting has now. */
char *fetch(const array *a);

/* They must all be as in `expected`. */
void expect_array(const array *a);

/* Convert as steps must, and return whether the type takes the value. */
bool store_real(void *address, tally_type type, double value);
bool store_integer(void *address, tally_type type, int64_t value);

#endif
