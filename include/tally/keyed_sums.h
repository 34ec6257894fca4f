/* Sums of a matrix's rows or columns by key, without a plan (docs/keys.md). */
#ifndef TALLY_KEYED_SUMS_H
#define TALLY_KEYED_SUMS_H

#include "tally/tables.h"

TALLY_BEGIN_DECLARATIONS

/* A matrix with a key, and perhaps a weight, for each of the rows or columns that are summed. */
typedef struct tally_keyed_matrix {
  int64_t rows, columns;
  tally_view values;  /* two strides: from row to row, and from column to column */
  tally_view keys;    /* one stride */
  tally_view weights; /* one stride; NULL `data` weighs everything 1 */
  /* Keys may be of any integer type, so theirs must be set. The others may be of any type. Integers
   * are summed exactly, and anything with a real in it in double. */
  tally_type value_type, key_type, weight_type;
  tally_memory memory; /* of all three */
  int64_t reserved[4];
} tally_keyed_matrix;

typedef struct tally_keyed_sum_options {
  /* Keys run from 0 to nkeys - 1. Default: `extent`, which it may not exceed. Sums beyond it are
   * left as they are. */
  int64_t nkeys;
  int32_t drop_keys; /* nonzero leaves out what has a key out of range, with no error */
  int32_t exact;     /* nonzero rounds each sum correctly (docs/exact.md) */
  int64_t reserved[6];
} tally_keyed_sum_options;

/* Both calls overwrite `sums`, or add to it if its `combine` is set. It has two strides, and must
 * not overlap the matrix. `extent` is its length along the keys. `options` may be NULL.
 *
 * A key out of range is TALLY_ERROR_KEY, and the message names the first. A call whose device fails
 * may have written part of the sums. Other failures, a bad key included, leave them as they were.
 *
 * The context compiles a small plan for each new combination of types and options, and keeps it.
 * Later calls allocate nothing unless they need more workspace. */

/* sums[r][k] is the sum of weights[c] values[r][c] over the columns c with keys[c] = k.
 * `sums` has the matrix's rows, and `extent` columns. */
tally_status tally_sum_columns_by_key(tally_context *context, const tally_keyed_matrix *matrix,
                                      const tally_keyed_sum_options *options,
                                      const tally_array *sums, int64_t extent, tally_error *error);

/* sums[k][c] is the sum of weights[r] values[r][c] over the rows r with keys[r] = k.
 * `sums` has `extent` rows, and the matrix's columns. */
tally_status tally_sum_rows_by_key(tally_context *context, const tally_keyed_matrix *matrix,
                                   const tally_keyed_sum_options *options, const tally_array *sums,
                                   int64_t extent, tally_error *error);

TALLY_END_DECLARATIONS

#endif
