/* Array parameters: from the caller's description to the words of ops/arrays.h. */
#ifndef TALLY_LAYOUT_ARRAYS_H
#define TALLY_LAYOUT_ARRAYS_H

#include "layout/overlap/lattice.h"
#include "ops/arrays.h"
#include "ops/columns.h"

/* The `params` of a block's record have a word for each block parameter, and then the words of each
 * that is an array. This is where those of `param` start, or with `nblock_params` where all end. */
int32_t tally_block_array_start(const tally_schema *schema, int32_t param);

/* The description in a value from tally_value_of_array, or NULL if it is any other value. */
const tally_array_param *tally_array_of_value(tally_value value);

/* Checks the value of an array parameter, and writes its TALLY_ARRAY_WORDS words. */
tally_status tally_describe_array(const tally_param *param, tally_value value, int64_t *words,
                                  tally_error *error);

/* These take an array's words. */
int64_t tally_array_entries(const int64_t *words);
tally_lattice tally_array_lattice(const int64_t *words); /* it must have entries */

static inline const char *tally_array_address(const int64_t *words) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): records hold addresses as words
  return (const char *)(uintptr_t)words[TALLY_ARRAY_ADDRESS];
}

static inline int tally_array_entry_size(const int64_t *words) {
  return tally_type_size(tally_entry_type(words[TALLY_ARRAY_TYPE]));
}

#endif
