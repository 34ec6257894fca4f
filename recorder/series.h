/* One output of the recorder's plan: its numbers at one step, and the columns that show them. */
#ifndef TALLY_RECORDER_SERIES_H
#define TALLY_RECORDER_SERIES_H

#include "csv.h"

/* A sum and its rounding errors. */
typedef struct tally_running_sum {
  double sum, error;
} tally_running_sum;

/* The sums of a series' `reals` over some steps. */
typedef struct tally_step_sums {
  int64_t samples;
  tally_running_sum *sums;
} tally_step_sums;

typedef struct tally_series {
  tally_output output;
  tally_table_info table;
  /* The edges of each dimension, from `first_edge`, and then each cell's value as a real, unless
   * the output is a position. These are what is averaged. */
  double *reals;
  int64_t nreals, first_edge[TALLY_MAX_DIMS], nedges;
  tally_field *edge_fields;
  /* For each cell, of an integer that is not averaged. */
  int64_t *high;
  uint64_t *low;
  tally_position *positions;
  /* If it is averaged: the steps so far, and those with the step in hand. */
  tally_step_sums totals, next;
} tally_series;

/* Close it after a failure too. */
tally_status tally_series_open(tally_series *series, const tally_plan *plan,
                               const tally_result *result, int32_t number, bool averaged,
                               tally_error *error);
void tally_series_close(tally_series *series);

/* Declares the columns of its axes and keys, and then of its value. */
tally_status tally_series_declare(const tally_series *series, tally_csv *csv, tally_error *error);

tally_status tally_series_read(tally_series *series, tally_result *result, tally_error *error);

/* Call this before tally_series_fill, once its `reals` are final. */
void tally_series_format_edges(tally_series *series);

/* Writes a cell's fields, in the order of their declaration, and returns the field after them. */
tally_field *tally_series_fill(const tally_series *series, int64_t cell, tally_field *field);

#endif
