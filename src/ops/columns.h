/* The types a column may have, and how an element of each becomes a value. */
#ifndef TALLY_OPS_COLUMNS_H
#define TALLY_OPS_COLUMNS_H

#include "ops/integers.h"
#include "ops/word.h"
#include "tally.h"

/* X(tally_type, C type, the field of tally_word that it widens to) */
#define TALLY_COLUMN_TYPES(X)                                                                      \
  X(TALLY_F64, double, real)                                                                       \
  X(TALLY_F32, float, real)                                                                        \
  X(TALLY_I8, int8_t, integer)                                                                     \
  X(TALLY_U8, uint8_t, integer)                                                                    \
  X(TALLY_I16, int16_t, integer)                                                                   \
  X(TALLY_U16, uint16_t, integer)                                                                  \
  X(TALLY_I32, int32_t, integer)                                                                   \
  X(TALLY_U32, uint32_t, integer)                                                                  \
  X(TALLY_I64, int64_t, integer)                                                                   \
  X(TALLY_U64, int64_t, integer)

enum { TALLY_NTYPES = TALLY_U64 + 1 };

TALLY_INLINE int tally_type_size(tally_type type) {
#define TALLY_SIZE(name, ctype, field) type == (name) ? (int)sizeof(ctype):
  return TALLY_COLUMN_TYPES(TALLY_SIZE) 0;
#undef TALLY_SIZE
}

TALLY_INLINE bool tally_type_is_real(tally_type type) {
  return type == TALLY_F64 || type == TALLY_F32;
}

/* The range of an integer type of fewer than 64 bits. */
TALLY_INLINE int64_t tally_type_highest(tally_type type) {
  const bool is_signed = type == TALLY_I8 || type == TALLY_I16 || type == TALLY_I32;
  return (INT64_C(1) << (8 * tally_type_size(type) - is_signed)) - 1;
}

TALLY_INLINE int64_t tally_type_lowest(tally_type type) {
  const bool is_signed = type == TALLY_I8 || type == TALLY_I16 || type == TALLY_I32;
  return is_signed ? -tally_type_highest(type) - 1 : 0;
}

/* Reads one element and widens it to a word. The address need not be aligned. */
TALLY_INLINE tally_word tally_column_read(tally_type type, const void *address) {
#define TALLY_READ_CASE(name, ctype, field)                                                        \
  case name: {                                                                                     \
    ctype element;                                                                                 \
    __builtin_memcpy(&element, address, sizeof element);                                           \
    return (tally_word){.field = element};                                                         \
  }
  // NOLINTNEXTLINE(bugprone-signed-char-misuse,cert-str34-c,bugprone-branch-clone): i8 is a number
  switch (type) { TALLY_COLUMN_TYPES(TALLY_READ_CASE) }
#undef TALLY_READ_CASE
  TALLY_UNREACHABLE();
}

#endif
