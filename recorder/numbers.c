#include "numbers.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

tally_field tally_real_field(double value) {
  if (isnan(value)) return (tally_field){"nan"};
  tally_field field;
  snprintf(field.text, sizeof field.text, "%.15g", value);
  /* pandas reads 17 digits, and counts the zeros of 0.001 among them. */
  const bool is_cut = fabs(value) < 1 && strlen(field.text) > 18;
  if (is_cut || strtod(field.text, NULL) != value)
    snprintf(field.text, sizeof field.text, fabs(value) < 1 ? "%.16e" : "%.17g", value);
  if (!strpbrk(field.text, ".ei")) memcpy(strchr(field.text, '\0'), ".0", sizeof ".0");
  return field;
}

tally_field tally_integer_field(int64_t value) {
  return tally_wide_field(value < 0 ? -1 : 0, (uint64_t)value);
}

tally_field tally_wide_field(int64_t high, uint64_t low) {
  unsigned __int128 size = (unsigned __int128)high << 64 | low;
  if (high < 0) size = -size;
  tally_field field = {""};
  char digits[sizeof field.text];
  char *first = digits + sizeof digits;
  do *--first = (char)('0' + size % 10);
  while (size /= 10);
  if (high < 0) *--first = '-';
  memcpy(field.text, first, digits + sizeof digits - first);
  return field;
}
