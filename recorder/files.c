#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

tally_path tally_path_in(const char *folder, const char *name) {
  tally_path path;
  snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
  return path;
}

tally_status tally_map_file(const char *path, tally_contents *contents, tally_error *error) {
  *contents = (tally_contents){""};
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return errno == ENOENT ? TALLY_OK : FAIL_FILE(error, path, "read", errno);
  struct stat about;
  bool failed = fstat(descriptor, &about) != 0;
  if (!failed && about.st_size > 0) {
    const void *bytes = mmap(NULL, about.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    failed = bytes == MAP_FAILED;
    if (!failed) *contents = (tally_contents){bytes, about.st_size};
  }
  const tally_status status = failed ? FAIL_FILE(error, path, "read", errno) : TALLY_OK;
  close(descriptor);
  return status;
}

void tally_unmap_file(tally_contents contents) {
  if (contents.size) munmap((void *)contents.bytes, contents.size);
}

bool tally_next_line(tally_contents *rest, tally_contents *line) {
  const char *end = memchr(rest->bytes, '\n', rest->size);
  if (!end) return false;
  *line = (tally_contents){rest->bytes, end - rest->bytes};
  *rest = (tally_contents){end + 1, rest->size - line->size - 1};
  if (line->size && end[-1] == '\r') line->size--;
  return true;
}

/* ---- Writing ---- */

static void start(tally_outfile *out, const char *path, const char *scratch, int flags) {
  out->path = path;
  out->scratch = scratch;
  out->used = 0;
  out->descriptor = open(scratch ? scratch : path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
  out->failure = out->descriptor < 0 ? errno : 0;
  out->was_empty = !out->failure && lseek(out->descriptor, 0, SEEK_END) == 0;
}

void tally_outfile_append(tally_outfile *out, const char *path) {
  start(out, path, NULL, O_APPEND);
}

void tally_outfile_replace(tally_outfile *out, const char *path, const char *scratch) {
  start(out, path, scratch, O_TRUNC);
}

static void drain(tally_outfile *out) {
  for (size_t done = 0; done < out->used && !out->failure;) {
    const ssize_t count = write(out->descriptor, out->buffer + done, out->used - done);
    if (count > 0)
      done += count;
    else if (count == 0 || errno != EINTR)
      out->failure = count ? errno : ENOSPC;
  }
  out->used = 0;
}

void tally_outfile_put(tally_outfile *out, const void *bytes, size_t size) {
  for (const char *next = bytes; size > 0;) {
    if (out->used == sizeof out->buffer) drain(out);
    const size_t room = sizeof out->buffer - out->used;
    const size_t count = size < room ? size : room;
    memcpy(out->buffer + out->used, next, count);
    out->used += count;
    next += count;
    size -= count;
  }
}

void tally_outfile_text(tally_outfile *out, const char *text) {
  tally_outfile_put(out, text, strlen(text));
}

/* Some file systems cannot flush, and say so with EINVAL. */
static int flush(int descriptor) { return fsync(descriptor) && errno != EINVAL ? errno : 0; }

tally_status tally_outfile_close(tally_outfile *out, tally_error *error) {
  drain(out);
  if (out->scratch && !out->failure) out->failure = flush(out->descriptor);
  /* A network file system may report a full disk only now. */
  if (out->descriptor >= 0 && close(out->descriptor) && !out->failure) out->failure = errno;
  if (out->scratch && !out->failure && rename(out->scratch, out->path)) out->failure = errno;
  if (!out->failure) return TALLY_OK;
  if (out->scratch) unlink(out->scratch);
  return FAIL_FILE(error, out->path, "write", out->failure);
}

/* ---- Cutting ---- */

/* The size of the whole lines among the first `size` bytes. */
static size_t whole_lines(const char *bytes, size_t size) {
  const char *end = memrchr(bytes, '\n', size);
  return end ? (size_t)(end - bytes) + 1 : 0;
}

/* It goes backwards, so its cost is that of what it removes. The header stops it. A crash of the
 * machine can leave NULs in place of bytes that had not reached the disk. */
static size_t size_before(tally_contents file, int64_t step, int64_t *last) {
  size_t size = whole_lines(file.bytes, file.size);
  *last = -1;
  while (size > 0) {
    const size_t start = whole_lines(file.bytes, size - 1);
    const char *line = file.bytes + start;
    if (*line != '\n' && !memchr(line, '\0', size - start)) {
      if (*line < '0' || *line > '9') break;
      const int64_t own = strtoll(line, NULL, 10);
      if (own < step) {
        *last = own;
        break;
      }
    }
    size = start;
  }
  return size;
}

tally_status tally_cut_file(const char *path, int64_t step, int64_t *last, tally_error *error) {
  tally_contents file;
  int64_t left = -1;
  TRY(tally_map_file(path, &file, error));
  const size_t size = size_before(file, step, &left);
  tally_unmap_file(file);
  if (last) *last = left;
  if (size == file.size || truncate(path, (off_t)size) == 0) return TALLY_OK;
  return FAIL_FILE(error, path, "shorten", errno);
}

tally_status tally_flush_file(const char *path, tally_error *error) {
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return errno == ENOENT ? TALLY_OK : FAIL_FILE(error, path, "flush", errno);
  const int failure = flush(descriptor);
  close(descriptor);
  return failure ? FAIL_FILE(error, path, "flush", failure) : TALLY_OK;
}

tally_status tally_remove_file(const char *path, tally_error *error) {
  return unlink(path) && errno != ENOENT ? FAIL_FILE(error, path, "remove", errno) : TALLY_OK;
}
