/* Reading, appending to and replacing files, so that a failure or a kill damages at most the end of
 * one. */
#ifndef TALLY_RECORDER_FILES_H
#define TALLY_RECORDER_FILES_H

#include "failure.h"

#include <limits.h>

typedef struct tally_path {
  char text[PATH_MAX];
} tally_path;

tally_path tally_path_in(const char *folder, const char *name);

/* A file's bytes, mapped into memory. A missing file has none. */
typedef struct tally_contents {
  const char *bytes;
  size_t size;
} tally_contents;

tally_status tally_map_file(const char *path, tally_contents *contents, tally_error *error);
void tally_unmap_file(tally_contents contents);

/* Takes the next line off `rest`, without its end. Returns false if there is no whole line. */
bool tally_next_line(tally_contents *rest, tally_contents *line);

/* A file that is being written. Unlike a FILE, it writes nothing more after a failure, so what is
 * on the disk is always a prefix of what was put. */
typedef struct tally_outfile {
  const char *path;    /* must outlive this */
  const char *scratch; /* where a replacement is written first, or NULL */
  int descriptor;
  int failure; /* the first errno */
  bool was_empty;
  size_t used;
  char buffer[32768];
} tally_outfile;

/* Neither fails: tally_outfile_close reports that too. */
void tally_outfile_append(tally_outfile *out, const char *path);
void tally_outfile_replace(tally_outfile *out, const char *path, const char *scratch);

void tally_outfile_put(tally_outfile *out, const void *bytes, size_t size);
void tally_outfile_text(tally_outfile *out, const char *text);

/* A replacement takes the file's place whole, or not at all. */
tally_status tally_outfile_close(tally_outfile *out, tally_error *error);

/* For a file whose lines start with steps in order: removes those of `step` and later, and a line
 * that was cut short. `last`, unless it is NULL, gets the last step that is left, or -1. */
tally_status tally_cut_file(const char *path, int64_t step, int64_t *last, tally_error *error);

/* Both take a missing file for done. The first takes a folder too. */
tally_status tally_flush_file(const char *path, tally_error *error);
tally_status tally_remove_file(const char *path, tally_error *error);

#endif
