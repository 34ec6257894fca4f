/* The sum of a matrix by key, where the key and any weight are the same along the kept axis.
 *
 * The matrix is then a sequence of lines, each with one key, and a line is added to its key's sums
 * in vectors, straight from the caller's floats or doubles; integers are widened first. The keys
 * are far fewer than the values, so they are checked first, and sums go to the caller as soon as
 * they are complete.
 *
 * The kept axis is cut into bands. The strategies `panels` and `sorted` sum one differently. */
#ifndef TALLY_HOST_CALLS_MATRIX_MATRIX_H
#define TALLY_HOST_CALLS_MATRIX_MATRIX_H

#include "host/deliver/deliver.h"
#include "host/kernels/keys/kernels.h"
#include "host/team/units.h"

/* Keys and weights are read this many at a time. */
enum { TALLY_LINE_TILE = 256 };

/* The most cells in a band: a page of floats. Wider bands would only take more room. */
enum { TALLY_WIDEST_BAND = 1024 };

/* A column with one value for each line. */
typedef struct tally_per_line {
  const char *data; /* NULL if there is no such column */
  int64_t stride;
  tally_gather gather;
} tally_per_line;

typedef struct tally_matrix_sum tally_matrix_sum;

/* What a thread keeps. Its first and last segments may be shared with its neighbours. */
typedef struct tally_matrix_thread {
  tally_word cells[TALLY_LINE_TILE], weights[TALLY_LINE_TILE];
  tally_word *values;         /* like the job's */
  tally_word *widened;        /* as many values as the widest band has, if they are integers */
  tally_word *sums, *scratch; /* `segment_words` and `scratch_words` */
  tally_word *parts[2];       /* its sums of those two segments; the last stay in `sums` */
  int64_t part_of[2];         /* which they are, or TALLY_NONE */
  int64_t bad_line;           /* the first that it saw, or INT64_MAX */
} tally_matrix_thread;

typedef struct tally_matrix_place {
  int64_t band, first_key;
} tally_matrix_place;

/* A strategy cuts the work into segments, each of which completes some of the table's sums. Threads
 * take equal shares of the segments' total length. */
typedef struct tally_matrix_strategy {
  /* Checks the keys, and does whatever else comes first. */
  void (*prepare)(tally_matrix_sum *matrix);
  /* The total length of the segments before this one. None is empty. */
  int64_t (*start)(const tally_matrix_sum *matrix, int64_t segment);
  /* Sums part of a segment into the thread's `sums`. */
  void (*sum)(const tally_matrix_sum *matrix, tally_matrix_thread *thread, int64_t segment,
              int64_t begin, int64_t end);
  /* A segment's sums are `segment_keys` rows of a band. This says where they belong. */
  tally_matrix_place (*place)(const tally_matrix_sum *matrix, int64_t segment);
} tally_matrix_strategy;

/* The lines in the order of their keys. Each sorter counts and then lists those of one share. */
typedef struct tally_line_list {
  int32_t nsorters;
  int64_t *starts; /* per key, and then for the dropped lines */
  int64_t *places; /* per sorter and key: a count, and then where its next line goes */
  tally_listed_line *entries;
} tally_line_list;

struct tally_matrix_sum {
  tally_team team;
  const tally_table_job *job;
  const tally_keys_kernels *kernels;
  tally_lines lines;      /* all of them, without cells or weights */
  tally_type type;        /* of the values */
  tally_gather widen;     /* converts values that are integers; NULL for reals */
  bool real;              /* whether the sums are */
  int32_t line_dimension; /* of the block */
  tally_per_line keys, weights;
  int64_t nkeys;
  bool keys_in_range; /* they have all been checked */

  const tally_matrix_strategy *strategy;
  int64_t band_width, nbands;
  int64_t nsegments, segment_keys, segment_words, scratch_words;
  tally_line_list list; /* in the team's shared memory, for the strategy `sorted` */
};

static inline tally_matrix_thread *tally_matrix_thread_at(const tally_matrix_sum *matrix,
                                                          int32_t number) {
  return tally_team_memory(&matrix->team, number);
}

static inline int64_t tally_width_of_band(const tally_matrix_sum *matrix, int64_t band) {
  return tally_min(matrix->band_width, matrix->lines.width - band * matrix->band_width);
}

/* ---- matrix.c ---- */

/* Whether the job is such a sum, and a strategy suits it and fits the workspace. `forces_scatter`
 * says that a strategy for any plan is forced, which only a forced one of these overrules. */
bool tally_matrix_choose(tally_host *host, const tally_table_job *job, bool forces_scatter,
                         tally_matrix_sum *matrix);

/* Reads the keys of up to a tile of lines into the thread's cells. One that is out of range is
 * noted, and becomes `nkeys`. */
void tally_matrix_read_keys(const tally_matrix_sum *matrix, tally_matrix_thread *thread,
                            int64_t first, int64_t count);

/* Reads their weights into the thread's, and returns those; or NULL if there are none. */
const tally_word *tally_matrix_read_weights(const tally_matrix_sum *matrix,
                                            tally_matrix_thread *thread, int64_t first,
                                            int64_t count);

/* Delivers the sums of some keys in one band. Keys are `band_width` words apart. */
void tally_matrix_deliver(const tally_matrix_sum *matrix, tally_matrix_thread *thread, int64_t band,
                          int64_t first_key, int64_t nkeys, const tally_word *sums);

/* ---- segments.c ---- */

/* Sizes the team for the strategy, and returns whether it fits the workspace limit. */
bool tally_matrix_fit_team(tally_matrix_sum *matrix);

/* Lays a thread out. A strategy's `prepare` has each thread do this first. */
tally_matrix_thread *tally_matrix_thread_start(const tally_matrix_sum *matrix, int32_t number);

tally_status tally_matrix_run(tally_matrix_sum *matrix, tally_error *error);

/* ---- panels.c and sorted.c ---- */

/* Each sets the strategy and its sizes, or returns false if it cannot do the job. */
bool tally_plan_panels(tally_matrix_sum *matrix);
bool tally_plan_sorted(tally_matrix_sum *matrix);

#endif
