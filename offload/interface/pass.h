/* One pass, as every kernel that evaluates a plan is given it: the loads and instructions that
 * bring some of the plan's nodes into slots, and the records to run them over. */
#ifndef TALLY_OFFLOAD_INTERFACE_PASS_H
#define TALLY_OFFLOAD_INTERFACE_PASS_H

#include "offload/interface/instruction.h"
#include "offload/interface/record.h"

enum {
  /* Two teams of this size fill a multiprocessor's 65,536 registers at 128 each. */
  TALLY_TEAM_THREADS = 256,
  TALLY_RESIDENT_TEAMS = 2,
  /* A tile has one strip for each warp. */
  TALLY_TEAM_WARPS = 8,
  /* Team memory for slots: 44 of the 48 KiB that a kernel may declare. */
  TALLY_TEAM_WORDS = 5632
};

/* Copies each element of a view, unconverted, to the first bytes of its word in a slot. Structs
 * that kernels read for every tile are aligned, so that one 16-byte load fetches them. */
typedef struct tally_load {
  _Alignas(16) int32_t slot;
  int32_t view;
  int32_t size; /* of an element; 0 for a view that generates numbers */
  int32_t f32;  /* whether that is its type */
} tally_load;

/* Every pointer is to device memory. */
typedef struct tally_pass_args {
  const tally_load *loads;
  const tally_device_instruction *instructions;
  const tally_word *values; /* per call */
  int32_t ncolumns, nloads; /* the loads of columns come before those that generate numbers */
  int32_t ninstructions, nslots;

  const void *records;
  int64_t nstrips;
  int32_t nrecords;
  tally_record_layout layout;
  int32_t strip; /* elements; a power of two */

  int32_t general;          /* it has global slots, a lookup or one of TALLY_LIBRARY_OPS */
  tally_word *global_slots; /* each team's slots, if team memory is too small; or NULL */
} tally_pass_args;

TALLY_INLINE const tally_record *tally_pass_record(const tally_pass_args *pass, int32_t number) {
  return (const tally_record *)((const char *)pass->records + (int64_t)number * pass->layout.bytes);
}

/* Records count their strips, and in axis reductions their tasks, through the launch. Given the
 * offset in a record of the word where its count ends, finds the record that has item `number`. */
TALLY_INLINE int32_t tally_find_record(const tally_pass_args *pass, int32_t end_offset,
                                       int64_t number) {
  int32_t low = 0;
  int32_t high = pass->nrecords - 1;
  while (low < high) {
    const int32_t middle = low + (high - low) / 2;
    if (*(const int64_t *)((const char *)tally_pass_record(pass, middle) + end_offset) > number)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

#endif
