/* The types a column may have, and how an element of each becomes a value. */
#ifndef TALLY_OPS_COLUMNS_H
#define TALLY_OPS_COLUMNS_H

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

#endif
