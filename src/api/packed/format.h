/* A result as bytes. The format is a sequence of little-endian 64-bit words:
 *
 *   1. The header below.
 *   2. The value of each call parameter that the plan uses, and then the label of each.
 *   3. The label of each segment of a state (plan/segments.h).
 *   4. The state of each cell, as the extended plan of plan/totals.h has it. A compound plan has
 * the cells of each part of elements in turn; for a search, each quantile's value and whether it
 * was found.
 *   5. A checksum, of 2 words.
 *
 * Every later release must read these bytes. So a change to the hash, the signature or the layout
 * of a state needs a new version, and a migration from this one. format_1.c reads version 1. */
#ifndef TALLY_API_PACKED_FORMAT_H
#define TALLY_API_PACKED_FORMAT_H

#include "api/compound/parts.h"
#include "plan/totals.h"

#include <endian.h>
#include <string.h>

enum { FORMAT = 2 };
enum {
  MAGIC,
  VERSION,
  SIGNATURE_A,
  SIGNATURE_B,
  SHAPE,   /* a hash of the kept axes; in format 1, of the keys' counts too */
  STARTED, /* 0 if the result is empty */
  LABEL_SET,
  NPARAMS,
  NSEGMENTS,
  HEADER_WORDS
};
enum { FORMAT_1_HEADER_WORDS = LABEL_SET };
enum { CHECKSUM_WORDS = 2, QUANTILE_WORDS = 2, WORD_BYTES = 8 };

#define TALLY_PACKED_MAGIC "TALLYRES"

static inline uint64_t get(const unsigned char *bytes, int64_t word) {
  uint64_t value = 0;
  memcpy(&value, bytes + word * WORD_BYTES, WORD_BYTES);
  return le64toh(value);
}

/* ---- pack.c ---- */

tally_hash tally_packed_checksum(const unsigned char *bytes, int64_t words);
uint64_t tally_packed_axes(const tally_result *result);

/* 0 for a parameter that results do not remember. */
uint64_t tally_param_label(const tally_binding *binding);

/* The words of one part of a compound result, and of all cells of any result. */
int64_t tally_packed_part_words(const tally_result *result, int32_t number);
int64_t tally_packed_state_words(const tally_result *result);

/* ---- format_1.c ---- */

/* The words before the checksum. */
int64_t tally_format_1_words(const tally_result *result);
void tally_unpack_format_1(tally_result *result, const unsigned char *bytes);

#endif
