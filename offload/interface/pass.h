/* What every kernel that runs a plan is given: the loads and steps that bring some of the plan's
 * nodes into slots, and a table of blocks to run them over. */
#ifndef TALLY_OFFLOAD_INTERFACE_PASS_H
#define TALLY_OFFLOAD_INTERFACE_PASS_H

#include "offload/interface/record.h"
#include "ops/elementwise.h"

enum {
  /* Two teams of this size fill a multiprocessor's 65,536 registers at 128 each. */
  TALLY_TEAM_THREADS = 256,
  TALLY_RESIDENT_TEAMS = 2,
  /* A tile has one strip for each warp. */
  TALLY_TEAM_WARPS = 8,
  /* For slots: 44 KiB, which leaves the runtime its share of the 48 KiB that a kernel may declare.
   */
  TALLY_TEAM_WORDS = 5632
};

/* Copies a column's elements, as they are, to the first bytes of a slot's words. */
typedef struct tally_load {
  _Alignas(16) int32_t slot;
  int32_t view;
  int32_t size; /* of an element; 0 puts the "address" itself in the slot */
} tally_load;

/* An operation of the table, or LOAD, which widens a loaded slot in place (arg[0] is its type). */
typedef struct tally_device_instruction {
  _Alignas(16) tally_op op;
  int32_t out;
  int32_t arg[3];
} tally_device_instruction;

/* An operand is a slot if it is not negative, and otherwise one of these. */
TALLY_INLINE int32_t tally_uniform_operand(int32_t number, bool per_block) {
  return ~(2 * number + per_block);
}
TALLY_INLINE int32_t tally_uniform_number(int32_t operand) { return ~operand >> 1; }
TALLY_INLINE bool tally_uniform_is_per_block(int32_t operand) { return ~operand & 1; }

/* Every pointer is to device memory. */
typedef struct tally_pass_args {
  const tally_load *loads;
  const tally_device_instruction *instructions;
  const tally_word *values; /* per call */
  int32_t ncolumns, nloads; /* the loads of columns come before those of numbers */
  int32_t ninstructions, nslots;

  const void *records;
  int64_t nstrips;
  int32_t nrecords;
  tally_record_layout layout;
  int32_t strip; /* elements; a power of two */

  tally_word *global_slots; /* each team's slots, if team memory is too small; or NULL */
  bool general;             /* it has a global_slots area or one of TALLY_LIBRARY_OPS */
} tally_pass_args;

/* A launch as a kernel saw it. */
typedef struct tally_launch_report {
  int32_t on_device, teams, threads;
} tally_launch_report;

enum { TALLY_ARGUMENT_WORDS = 128 };

/* Takes a kernel's own description of its launch to the device, in pinned memory. That costs less
 * than a copy, and the runtime would also allocate for a struct that is passed by value. */
typedef struct tally_launch_buffer {
  int64_t args[TALLY_ARGUMENT_WORDS];
  tally_launch_report report;
} tally_launch_buffer;

#endif
