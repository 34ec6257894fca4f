#include "csv.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

tally_status tally_csv_declare(tally_csv *csv, const char *name, const char *suffix,
                               tally_error *error) {
  const size_t size = strlen(name) + strlen(suffix) + sizeof ".2147483647";
  char *column = malloc(size);
  if (!column) return FAIL_MEMORY(error);
  const size_t length = snprintf(column, size, "%s%s", name, suffix);
  /* A key's name may be its text. Without these characters, no field needs quotes. */
  for (char *c = column; *c; c++)
    if (strchr(",\"#", *c) || *c < ' ' || *c > '~') *c = *c == ',' ? ';' : ' ';
  for (int copy = 1; tally_name_list_find(&csv->columns, column) >= 0; copy++)
    snprintf(column + length, size - length, ".%d", copy);
  const tally_status status = tally_name_list_add(&csv->columns, column, strlen(column), error);
  free(column);
  return status;
}

static void put_header(const tally_csv *csv, tally_outfile *out) {
  for (int32_t c = 0; c < csv->header.count; c++) {
    tally_outfile_text(out, csv->header.names[c]);
    tally_outfile_text(out, c + 1 < csv->header.count ? "," : "\n");
  }
}

static tally_status read_header(tally_csv *csv, const char *path, tally_contents line,
                                tally_error *error) {
  for (const char *end = line.bytes + line.size, *name = line.bytes; name <= end;) {
    const char *comma = memchr(name, ',', end - name);
    const size_t length = (comma ? comma : end) - name;
    TRY(tally_name_list_add(&csv->header, name, length, error));
    name += length + 1;
  }
  if (tally_name_list_find(&csv->header, "step") == 0) return TALLY_OK;
  return FAIL(error, TALLY_ERROR_FILE,
              "%s: its first column is no longer `step`; restore the file, or move it away",
              tally_path_tail(path));
}

/* `rows` follows the header in the file. */
static tally_status widen(tally_csv *csv, const char *path, const char *scratch,
                          tally_contents rows, tally_error *error) {
  const int32_t before = csv->header.count;
  for (int32_t c = 0; c < csv->columns.count; c++) {
    const char *name = csv->columns.names[c];
    if (tally_name_list_find(&csv->header, name) < 0)
      TRY(tally_name_list_add(&csv->header, name, strlen(name), error));
  }
  if (csv->header.count == before) return TALLY_OK;
  tally_outfile out;
  tally_outfile_replace(&out, path, scratch);
  put_header(csv, &out);
  for (tally_contents line; tally_next_line(&rows, &line);) {
    tally_outfile_put(&out, line.bytes, line.size);
    for (int32_t c = before; c < csv->header.count; c++) tally_outfile_text(&out, ",");
    tally_outfile_text(&out, "\n");
  }
  return tally_outfile_close(&out, error);
}

tally_status tally_csv_open(tally_csv *csv, const char *path, const char *scratch,
                            tally_error *error) {
  tally_contents file;
  TRY(tally_map_file(path, &file, error));
  tally_contents rows = file;
  tally_contents line;
  tally_status status = TALLY_OK;
  if (tally_next_line(&rows, &line)) status = read_header(csv, path, line, error);
  if (!status) status = widen(csv, path, scratch, rows, error);
  tally_unmap_file(file);
  TRY(status);
  csv->row = calloc(csv->columns.count + 1, sizeof *csv->row);
  csv->sources = calloc(csv->header.count + 1, sizeof *csv->sources);
  if (!csv->row || !csv->sources) return FAIL_MEMORY(error);
  for (int32_t c = 0; c < csv->header.count; c++)
    csv->sources[c] = tally_name_list_find(&csv->columns, csv->header.names[c]);
  return TALLY_OK;
}

void tally_csv_free(tally_csv *csv) {
  tally_name_list_free(&csv->columns);
  tally_name_list_free(&csv->header);
  free(csv->row);
  free(csv->sources);
}

void tally_csv_append(const tally_csv *csv, tally_outfile *out, const char *path) {
  tally_outfile_append(out, path);
  if (out->was_empty) put_header(csv, out);
}

void tally_csv_put_row(const tally_csv *csv, tally_outfile *out) {
  for (int32_t c = 0; c < csv->header.count; c++) {
    if (csv->sources[c] >= 0) tally_outfile_text(out, csv->row[csv->sources[c]].text);
    tally_outfile_text(out, c + 1 < csv->header.count ? "," : "\n");
  }
}
