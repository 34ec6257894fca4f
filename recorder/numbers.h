/* Numbers as text that reads back to the same bits. They need the C locale and rounding to nearest.
 */
#ifndef TALLY_RECORDER_NUMBERS_H
#define TALLY_RECORDER_NUMBERS_H

#include <stdint.h>

/* One field of a CSV file. All zero is an empty one. */
typedef struct tally_field {
  char text[48];
} tally_field;

/* It always has a point or an exponent, or is nan, inf or -inf, so readers take it for a real. */
tally_field tally_real_field(double value);

tally_field tally_integer_field(int64_t value);

/* high * 2^64 + low */
tally_field tally_wide_field(int64_t high, uint64_t low);

#endif
