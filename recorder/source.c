#include "source.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The most that is read of an input file in which a plan is embedded. */
enum { MAX_INPUT = 64 * TALLY_MAX_TEXT };

static const char byte_order_mark[] = "\xef\xbb\xbf";

/* Some characters of a file, and where the first of them is. */
typedef struct passage {
  const char *start;
  size_t length;
  int32_t line, column;
} passage;

static void skip(passage *p, size_t count) {
  for (p->length -= count; count > 0; count--, p->start++) {
    const bool continues_character = (*p->start & 0xc0) == 0x80;
    p->line += *p->start == '\n';
    p->column = *p->start == '\n' ? 1 : p->column + !continues_character;
  }
}

/* Reads rather than asks for the size, so that pipes work. It stops one byte beyond `limit`. */
static tally_status read_file(const char *path, size_t limit, char **text, size_t *length,
                              tally_error *error) {
  *text = calloc(limit + 2, 1);
  if (!*text) return FAIL_MEMORY(error);
  FILE *file = fopen(path, "rbe");
  if (!file) return FAIL_FILE(error, path, "read the plan", errno);
  *length = fread(*text, 1, limit + 1, file);
  const tally_status status =
      ferror(file) ? FAIL_FILE(error, path, "read the plan", errno) : TALLY_OK;
  fclose(file);
  return status;
}

/* Windows writes UTF-16 with a byte-order mark. Without one, every other byte is 0. */
static bool is_utf16(const char *text, size_t length) {
  if (length < 4) return false;
  return memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0 ||
         (!text[0] && text[1] && !text[2]) || (text[0] && !text[1] && !text[3]);
}

static tally_status refuse_at(const char *file, passage place, const char *cause,
                              tally_error *error) {
  tally_recorder_describe(error, TALLY_ERROR_PLAN, "line %d, column %d: %s", place.line,
                          place.column, cause);
  tally_name_source(file, error);
  return TALLY_ERROR_PLAN;
}

/* The compiler takes a C string, so it would never see what follows a NUL. */
static tally_status check_plain(const char *file, passage all, size_t limit, tally_error *error) {
  if (is_utf16(all.start, all.length))
    return FAIL(error, TALLY_ERROR_PLAN, "%s: this looks like UTF-16; save the plan as UTF-8",
                tally_path_tail(file));
  if (all.length > limit)
    return FAIL(error, TALLY_ERROR_LIMIT, "%s: too large; the file may have %zu bytes",
                tally_path_tail(file), limit);
  skip(&all, strlen(all.start));
  return all.length ? refuse_at(file, all, "a NUL byte; a plan must be plain text", error)
                    : TALLY_OK;
}

static tally_status find_plan(const char *file, const tally_excerpt *excerpt, passage *p,
                              tally_error *error) {
  if (excerpt->begin) {
    const size_t length = strlen(excerpt->begin);
    for (;;) {
      skip(p, strspn(p->start, " \t"));
      if (strncmp(p->start, excerpt->begin, length) == 0) break;
      if (!p->length)
        return FAIL(error, TALLY_ERROR_PLAN,
                    "%s: no line starts with '%.100s', which begins the plan",
                    tally_path_tail(file), excerpt->begin);
      const size_t line = strcspn(p->start, "\n");
      skip(p, line + (line < p->length));
    }
    skip(p, length);
  }
  if (!excerpt->end) return TALLY_OK;
  const char *end = strstr(p->start, excerpt->end);
  if (end) {
    p->length = (size_t)(end - p->start);
    return TALLY_OK;
  }
  char cause[160];
  snprintf(cause, sizeof cause, "the plan that begins here has no '%.100s' to end it",
           excerpt->end);
  return refuse_at(file, *p, cause, error);
}

static tally_status pad(const char *file, passage plan, const char *appended, char **text,
                        tally_error *error) {
  const size_t lines = (size_t)plan.line - 1;
  const size_t spaces = (size_t)plan.column - 1;
  const size_t size = lines + spaces + plan.length + (appended ? 1 + strlen(appended) : 0);
  if (size > TALLY_MAX_TEXT)
    return FAIL(error, TALLY_ERROR_LIMIT,
                "%s: too large; a plan may have %d bytes, less one for each line before it",
                tally_path_tail(file), TALLY_MAX_TEXT);
  *text = malloc(size + 1);
  if (!*text) return FAIL_MEMORY(error);
  memset(*text, '\n', lines);
  snprintf(*text + lines, size + 1 - lines, "%*s%.*s%s%s", (int)spaces, "", (int)plan.length,
           plan.start, appended ? "\n" : "", appended ? appended : "");
  return TALLY_OK;
}

static passage without_mark(passage p) {
  const size_t length = strncmp(p.start, byte_order_mark, 3) == 0 ? 3 : 0;
  return (passage){p.start + length, p.length - length, p.line, p.column};
}

tally_status tally_read_source(const char *file, const tally_excerpt *excerpt, char **text,
                               tally_error *error) {
  TRY(tally_recorder_check_reserved(excerpt->reserved, sizeof excerpt->reserved, "the excerpt",
                                    error));
  if (excerpt->text ? excerpt->begin || excerpt->end || excerpt->line < 0 || excerpt->column < 0
                    : excerpt->line || excerpt->column)
    return FAIL(error, TALLY_ERROR_ARGUMENT,
                "an excerpt has either `begin` and `end`, or `text` with its `line` and `column`, "
                "which count from 1");
  if (excerpt->text) {
    const passage given = {excerpt->text, strlen(excerpt->text), excerpt->line ? excerpt->line : 1,
                           excerpt->column ? excerpt->column : 1};
    return pad(file, without_mark(given), excerpt->appended, text, error);
  }
  const size_t limit = excerpt->begin || excerpt->end ? MAX_INPUT : TALLY_MAX_TEXT;
  char *contents = NULL;
  passage plan = {.line = 1, .column = 1};
  tally_status status = read_file(file, limit, &contents, &plan.length, error);
  if (!status) {
    plan.start = contents;
    plan = without_mark(plan);
    status = check_plain(file, plan, limit - (size_t)(plan.start - contents), error);
  }
  if (!status) status = find_plan(file, excerpt, &plan, error);
  if (!status) status = pad(file, plan, excerpt->appended, text, error);
  free(contents);
  return status;
}

/* Reads a word and the number after it, or returns 0. */
static int32_t number_after(const char *word, char **text) {
  const size_t length = strlen(word);
  return strncmp(*text, word, length) == 0 ? (int32_t)strtol(*text + length, text, 10) : 0;
}

void tally_name_source(const char *file, tally_error *error) {
  tally_error plain = *error;
  char *rest = plain.message;
  const int32_t line = number_after("line ", &rest);
  const int32_t column = line ? number_after(", column ", &rest) : 0;
  if (!column) return;
  tally_recorder_describe(error, plain.status, "%s:%d:%d: %s", tally_path_tail(file), line, column,
                          rest + strspn(rest, ":, "));
  error->line = line;
  error->column = column;
}

tally_status tally_compile_source(const tally_schema *schema, const char *file, const char *text,
                                  const tally_plan_options *options, tally_plan **plan,
                                  tally_error *error) {
  tally_error cause;
  const tally_status status = tally_plan_create(schema, text, options, plan, &cause);
  if (!status) return TALLY_OK;
  if (!cause.line) return FAIL(error, status, "%s: %s", tally_path_tail(file), cause.message);
  *error = cause;
  tally_name_source(file, error);
  return status;
}

static tally_status load(const tally_schema *schema, const char *file, const tally_excerpt *excerpt,
                         const tally_plan_options *options, tally_plan **plan, tally_error *error) {
  REQUIRE(file, error);
  char *text = NULL;
  TRY(tally_read_source(file, excerpt ? excerpt : &(tally_excerpt){0}, &text, error));
  const tally_status status = tally_compile_source(schema, file, text, options, plan, error);
  free(text);
  return status;
}

tally_status tally_plan_load(const tally_schema *schema, const char *file,
                             const tally_excerpt *excerpt, const tally_plan_options *options,
                             tally_plan **plan, tally_error *error) {
  tally_error cause;
  return tally_hand_over(load(schema, file, excerpt, options, plan, &cause), &cause, error);
}
