/* A recorder's folder: whose it is, which files in it are the recorder's, and which of their rows
 * are finished. Its subfolder `recorder-state` holds:
 *
 *   run            the run's name
 *   files          the name of each file that the run has recorded into, one on a line
 *   steps          each step whose rows are in all files, one on a line
 *   lock           locked while a recorder is open
 *   averages.STEP  see averages.h
 *
 * A step is added to `steps` after its rows are written, and removed before they are. So whenever
 * the program is killed, the rows after the last step there are just the unfinished ones. */
#ifndef TALLY_RECORDER_FOLDER_H
#define TALLY_RECORDER_FOLDER_H

#include "files.h"

/* Names, each allocated. All zero is an empty list. */
typedef struct tally_name_list {
  char **names;
  int32_t count;
} tally_name_list;

tally_status tally_name_list_add(tally_name_list *list, const char *name, size_t length,
                                 tally_error *error);
int32_t tally_name_list_find(const tally_name_list *list, const char *name); /* or -1 */
void tally_name_list_free(tally_name_list *list);

typedef struct tally_folder {
  tally_path path, state; /* absolute, in case the program changes its directory */
  tally_path scratch;     /* for tally_outfile_replace */
  int lock;               /* a descriptor, or -1 */
  tally_name_list files;
} tally_folder;

/* Takes the folder for a run that records into `wanted`, and removes any unfinished rows. Close it
 * after a failure too. */
tally_status tally_folder_open(tally_folder *folder, const char *path,
                               const tally_name_list *wanted, tally_start start, const char *run,
                               tally_error *error);
void tally_folder_close(tally_folder *folder);

/* Declares that all of a step's rows have been written. */
tally_status tally_folder_finish(const tally_folder *folder, int64_t step, tally_error *error);

/* Removes the rows of `step` and later, also from the files of outputs that the plan has lost. */
tally_status tally_folder_cut(const tally_folder *folder, int64_t step, tally_error *error);

tally_status tally_folder_flush(const tally_folder *folder, tally_error *error);

/* The file of the averages that were saved with this step as their last. */
tally_path tally_saved_averages(const tally_folder *folder, int64_t step);

/* Finds the latest step up to `step` that has such a file, or -1. */
tally_status tally_find_averages(const tally_folder *folder, int64_t step, int64_t *found,
                                 tally_error *error);

/* Removes those of the steps after `step`. */
tally_status tally_remove_averages(const tally_folder *folder, int64_t step, tally_error *error);

#endif
