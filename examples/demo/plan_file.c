#include "plan_file.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Reads rather than asks for the size, so that pipes work. `text` has room for one byte too many.
 */
static bool read_file(const char *path, char *text, size_t *length) {
  FILE *file = fopen(path, "rb");
  if (file) *length = fread(text, 1, TALLY_MAX_TEXT + 1, file);
  const bool read = file && !ferror(file);
  if (!read) fprintf(stderr, "%s: cannot read the plan: %s\n", path, strerror(errno));
  if (file) fclose(file);
  return read;
}

/* Windows writes UTF-16 with a byte-order mark. Without one, it shows as every other byte being 0.
 */
static bool is_wide(const char *text, size_t length) {
  if (length < 4) return false;
  return memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0 ||
         (!text[0] && text[1] && !text[2]) || (text[0] && !text[1] && !text[3]);
}

static void report_nul(const char *path, const char *text) {
  int line = 1, column = 1;
  if (strncmp(text, "\xef\xbb\xbf", 3) == 0) text += 3;
  for (; *text; text++) {
    const bool continues_character = (*text & 0xc0) == 0x80;
    line += *text == '\n';
    column = *text == '\n' ? 1 : column + !continues_character;
  }
  fprintf(stderr, "%s:%d:%d: a NUL byte; a plan must be plain text\n", path, line, column);
}

/* Tally takes a C string, so it would never see what follows a NUL. */
static bool is_plain_text(const char *path, const char *text, size_t length) {
  if (is_wide(text, length))
    fprintf(stderr, "%s: this looks like UTF-16; save the plan as UTF-8\n", path);
  else if (length > TALLY_MAX_TEXT)
    fprintf(stderr, "%s: too large; a plan may have %d bytes\n", path, TALLY_MAX_TEXT);
  else if (strlen(text) < length)
    report_nul(path, text);
  else
    return true;
  return false;
}

static void report_plan_error(const char *path, const tally_error *error) {
  if (!error->line) {
    fprintf(stderr, "%s: %s\n", path, error->message);
    return;
  }
  char place[64]; /* the message's own, which would repeat ours */
  const size_t length =
      (size_t)snprintf(place, sizeof place, "line %d, column %d: ", error->line, error->column);
  const char *cause = error->message + (strncmp(error->message, place, length) == 0 ? length : 0);
  fprintf(stderr, "%s:%d:%d: %s\n", path, error->line, error->column, cause);
}

tally_plan *plan_from_file(const tally_schema *schema, const char *path) {
  char *text = calloc(TALLY_MAX_TEXT + 2, 1);
  size_t length = 0;
  tally_plan *plan = NULL;
  tally_error error;
  if (!text)
    fprintf(stderr, "%s: out of memory\n", path);
  else if (read_file(path, text, &length) && is_plain_text(path, text, length) &&
           tally_plan_create(schema, text, NULL, &plan, &error))
    report_plan_error(path, &error);
  free(text);
  return plan;
}
