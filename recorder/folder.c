#include "folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

tally_status tally_name_list_add(tally_name_list *list, const char *name, size_t length,
                                 tally_error *error) {
  char **names = realloc(list->names, (list->count + 1) * sizeof *names);
  if (!names) return FAIL_MEMORY(error);
  list->names = names;
  names[list->count] = strndup(name, length);
  if (!names[list->count]) return FAIL_MEMORY(error);
  list->count++;
  return TALLY_OK;
}

int32_t tally_name_list_find(const tally_name_list *list, const char *name) {
  for (int32_t n = 0; n < list->count; n++)
    if (strcmp(list->names[n], name) == 0) return n;
  return -1;
}

void tally_name_list_free(tally_name_list *list) {
  for (int32_t n = 0; n < list->count; n++) free(list->names[n]);
  free(list->names);
  *list = (tally_name_list){0};
}

static tally_path state_file(const tally_folder *folder, const char *name) {
  return tally_path_in(folder->state.text, name);
}

static bool exists(tally_path path) {
  struct stat about;
  return lstat(path.text, &about) == 0;
}

/* ---- Saved averages ---- */

static const char averages_prefix[] = "averages.";

tally_path tally_saved_averages(const tally_folder *folder, int64_t step) {
  char name[sizeof averages_prefix + 20];
  snprintf(name, sizeof name, "%s%" PRId64, averages_prefix, step);
  return state_file(folder, name);
}

static tally_status visit_averages(const tally_folder *folder, int64_t step, bool remove_later,
                                   int64_t *latest, tally_error *error) {
  *latest = -1;
  DIR *listing = opendir(folder->state.text);
  if (!listing) return FAIL_FILE(error, folder->state.text, "list", errno);
  tally_status status = TALLY_OK;
  for (const struct dirent *entry; !status && (entry = readdir(listing));) {
    if (strncmp(entry->d_name, averages_prefix, strlen(averages_prefix)) != 0) continue;
    const int64_t own = strtoll(entry->d_name + strlen(averages_prefix), NULL, 10);
    if (own <= step && own > *latest) *latest = own;
    if (own > step && remove_later)
      status = tally_remove_file(state_file(folder, entry->d_name).text, error);
  }
  closedir(listing);
  return status;
}

tally_status tally_find_averages(const tally_folder *folder, int64_t step, int64_t *found,
                                 tally_error *error) {
  return visit_averages(folder, step, false, found, error);
}

tally_status tally_remove_averages(const tally_folder *folder, int64_t step, tally_error *error) {
  return visit_averages(folder, step, true, &(int64_t){0}, error);
}

/* ---- Rows ---- */

tally_status tally_folder_finish(const tally_folder *folder, int64_t step, tally_error *error) {
  const tally_path path = state_file(folder, "steps");
  char line[24];
  snprintf(line, sizeof line, "%" PRId64 "\n", step);
  tally_outfile out;
  tally_outfile_append(&out, path.text);
  tally_outfile_text(&out, line);
  return tally_outfile_close(&out, error);
}

tally_status tally_folder_cut(const tally_folder *folder, int64_t step, tally_error *error) {
  int64_t finished = -1;
  TRY(tally_cut_file(state_file(folder, "steps").text, step, &finished, error));
  for (int32_t f = 0; f < folder->files.count; f++)
    TRY(tally_cut_file(tally_path_in(folder->path.text, folder->files.names[f]).text, finished + 1,
                       NULL, error));
  return TALLY_OK;
}

tally_status tally_folder_flush(const tally_folder *folder, tally_error *error) {
  for (int32_t f = 0; f < folder->files.count; f++)
    TRY(tally_flush_file(tally_path_in(folder->path.text, folder->files.names[f]).text, error));
  TRY(tally_flush_file(state_file(folder, "steps").text, error));
  TRY(tally_flush_file(folder->state.text, error));
  return tally_flush_file(folder->path.text, error);
}

/* ---- Opening ---- */

/* Like mkdir -p. The path is short enough for any name in the folder to be added to it. */
static tally_status make_folder(tally_folder *folder, const char *path, tally_error *error) {
  enum { LONGEST = PATH_MAX - 2 * NAME_MAX };
  if (strlen(path) > LONGEST) return FAIL_FILE(error, path, "make the folder", ENAMETOOLONG);
  tally_path made = tally_path_in(path, "");
  for (char *slash = strchr(made.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    const int failure = mkdir(made.text, 0777) ? errno : 0;
    if (failure && !exists(made)) return FAIL_FILE(error, made.text, "make the folder", failure);
    *slash = '/';
  }
  if (!realpath(path, folder->path.text)) return FAIL_FILE(error, path, "use the folder", errno);
  if (strlen(folder->path.text) > LONGEST)
    return FAIL_FILE(error, path, "use the folder", ENAMETOOLONG);
  folder->state = tally_path_in(folder->path.text, "recorder-state");
  folder->scratch = state_file(folder, "scratch");
  return TALLY_OK;
}

/* The lock ends with the process. A file system without locks, as some mounts of Lustre are, goes
 * unguarded. */
static tally_status lock(tally_folder *folder, tally_error *error) {
  if (mkdir(folder->state.text, 0777) && errno != EEXIST)
    return FAIL_FILE(error, folder->state.text, "make the folder", errno);
  const tally_path path = state_file(folder, "lock");
  folder->lock = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (folder->lock < 0) return FAIL_FILE(error, path.text, "write", errno);
  if (flock(folder->lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return TALLY_OK;
  return FAIL(error, TALLY_ERROR_FILE,
              "%s: another recorder has this folder open; give each its own folder, and open one "
              "for several ranks with tally_mpi_recorder_open",
              tally_path_tail(folder->path.text));
}

/* Without `steps`, no row would count as finished, so no file is taken to be the recorder's. */
static tally_status list_files(tally_folder *folder, tally_error *error) {
  if (!exists(state_file(folder, "steps"))) return TALLY_OK;
  tally_contents file;
  TRY(tally_map_file(state_file(folder, "files").text, &file, error));
  tally_status status = TALLY_OK;
  for (tally_contents rest = file, line; !status && tally_next_line(&rest, &line);)
    if (line.size && !memchr(line.bytes, '/', line.size))
      status = tally_name_list_add(&folder->files, line.bytes, line.size, error);
  tally_unmap_file(file);
  return status;
}

static tally_status refuse_strangers(const tally_folder *folder, const tally_name_list *wanted,
                                     tally_error *error) {
  for (int32_t w = 0; w < wanted->count; w++) {
    const tally_path path = tally_path_in(folder->path.text, wanted->names[w]);
    if (exists(path) && tally_name_list_find(&folder->files, wanted->names[w]) < 0)
      return FAIL(error, TALLY_ERROR_FILE,
                  "%s: this file is in the way, and recorder-state does not list it; move it, "
                  "choose another folder, or start with TALLY_REPLACE",
                  tally_path_tail(path.text));
  }
  return TALLY_OK;
}

/* A run that ended before it had recorded anything, or whose files are gone, leaves it free. */
static tally_status refuse_used(const tally_folder *folder, tally_error *error) {
  bool has_files = false;
  for (int32_t f = 0; f < folder->files.count; f++)
    has_files |= exists(tally_path_in(folder->path.text, folder->files.names[f]));
  struct stat steps = {0};
  int64_t saved = -1;
  (void)stat(state_file(folder, "steps").text, &steps);
  TRY(tally_find_averages(folder, INT64_MAX, &saved, error));
  if (!has_files || (!steps.st_size && saved < 0)) return TALLY_OK;
  return FAIL(error, TALLY_ERROR_FILE,
              "%s: another run has recorded into this folder; choose another, or start with "
              "TALLY_RESTART or TALLY_REPLACE",
              tally_path_tail(folder->path.text));
}

static tally_status check_run(const tally_folder *folder, const char *run, tally_error *error) {
  tally_contents name;
  TRY(tally_map_file(state_file(folder, "run").text, &name, error));
  tally_status status = TALLY_OK;
  if (name.size != strlen(run) || memcmp(name.bytes, run, name.size) != 0)
    status = FAIL(error, TALLY_ERROR_FILE,
                  "%s: this folder is that of another run, '%.*s', and not of '%.80s'; choose "
                  "another folder, or correct the option `run`",
                  tally_path_tail(folder->path.text), (int)(name.size < 80 ? name.size : 80),
                  name.bytes, run);
  tally_unmap_file(name);
  return status;
}

static tally_status write_list(const tally_folder *folder, tally_error *error) {
  const tally_path path = state_file(folder, "files");
  tally_outfile out;
  tally_outfile_replace(&out, path.text, folder->scratch.text);
  for (int32_t f = 0; f < folder->files.count; f++) {
    tally_outfile_text(&out, folder->files.names[f]);
    tally_outfile_text(&out, "\n");
  }
  return tally_outfile_close(&out, error);
}

static tally_status write_state(const tally_folder *folder, const char *name, const char *text,
                                tally_error *error) {
  const tally_path path = state_file(folder, name);
  tally_outfile out;
  tally_outfile_replace(&out, path.text, folder->scratch.text);
  tally_outfile_text(&out, text);
  return tally_outfile_close(&out, error);
}

static tally_status remove_files(const tally_folder *folder, const tally_name_list *list,
                                 tally_error *error) {
  for (int32_t f = 0; f < list->count; f++)
    TRY(tally_remove_file(tally_path_in(folder->path.text, list->names[f]).text, error));
  return TALLY_OK;
}

static tally_status start_afresh(tally_folder *folder, const tally_name_list *wanted,
                                 const char *run, tally_error *error) {
  TRY(tally_remove_averages(folder, -1, error));
  TRY(remove_files(folder, &folder->files, error));
  TRY(remove_files(folder, wanted, error));
  tally_name_list_free(&folder->files);
  TRY(write_list(folder, error));
  TRY(write_state(folder, "run", run, error));
  return write_state(folder, "steps", "", error);
}

tally_status tally_folder_open(tally_folder *folder, const char *path,
                               const tally_name_list *wanted, tally_start start, const char *run,
                               tally_error *error) {
  TRY(make_folder(folder, path, error));
  /* Before anything is added to a folder that turns out to be someone else's. */
  if (start != TALLY_REPLACE && !exists(folder->state))
    TRY(refuse_strangers(folder, wanted, error));
  TRY(lock(folder, error));
  TRY(list_files(folder, error));
  if (start == TALLY_NEW_RUN) TRY(refuse_used(folder, error));
  if (start != TALLY_REPLACE) TRY(refuse_strangers(folder, wanted, error));
  const bool continues = start == TALLY_RESTART && folder->files.count;
  TRY(continues ? check_run(folder, run, error) : start_afresh(folder, wanted, run, error));

  const int32_t listed = folder->files.count;
  for (int32_t w = 0; w < wanted->count; w++)
    if (tally_name_list_find(&folder->files, wanted->names[w]) < 0)
      TRY(tally_name_list_add(&folder->files, wanted->names[w], strlen(wanted->names[w]), error));
  if (folder->files.count > listed) TRY(write_list(folder, error));
  return tally_folder_cut(folder, INT64_MAX, error);
}

void tally_folder_close(tally_folder *folder) {
  if (folder->lock >= 0) {
    flock(folder->lock, LOCK_UN); /* also if a forked child still has the descriptor */
    close(folder->lock);
  }
  tally_name_list_free(&folder->files);
}
