/* One CSV file. Its columns are matched with the plan's by name, so that a restarted run may add,
 * drop and reorder outputs: the file keeps every column that it ever had. */
#ifndef TALLY_RECORDER_CSV_H
#define TALLY_RECORDER_CSV_H

#include "folder.h"
#include "numbers.h"

/* All zero has no columns. */
typedef struct tally_csv {
  tally_name_list columns; /* that this run fills */
  tally_field *row;        /* a field for each of those */
  tally_name_list header;  /* the file's columns */
  int32_t *sources;        /* for each of the file's, its number in `columns`, or -1 */
} tally_csv;

/* Adds the column `name` followed by `suffix`. If that is taken, it gets .1, .2 and so on. */
tally_status tally_csv_declare(tally_csv *csv, const char *name, const char *suffix,
                               tally_error *error);

/* Gives the file the declared columns. Rows that it has already get empty fields in the new ones.
 */
tally_status tally_csv_open(tally_csv *csv, const char *path, const char *scratch,
                            tally_error *error);
void tally_csv_free(tally_csv *csv);

/* Starts writing at the file's end. A file that has been moved away is begun again. */
void tally_csv_append(const tally_csv *csv, tally_outfile *out, const char *path);

void tally_csv_put_row(const tally_csv *csv, tally_outfile *out);

#endif
