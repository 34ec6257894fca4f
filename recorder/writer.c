#include "writer.h"

#include "averages.h"

#include <fenv.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* No output has a name with a hyphen. */
static const char single_values[] = "single-values.csv";

/* File 0 has all single values. Each later one has a table. */
typedef struct file {
  tally_csv csv;
  tally_series *series;
  int32_t nseries;
} file;

struct tally_row_writer {
  tally_folder folder;
  tally_series *series; /* the single values, and then the tables */
  int32_t nseries;
  file *files;
  tally_name_list names; /* of the files */
  locale_t locale;
  bool averages;
  tally_window window;
  bool resuming;   /* it has not yet taken a step */
  int64_t unclean; /* the step from which a failure may have left rows, or -1 */
};

/* ---- Opening ---- */

static tally_status list_series(tally_row_writer *w, const tally_plan *plan,
                                const tally_result *result, bool tables, tally_error *error) {
  for (int32_t o = 0; o < tally_plan_output_count(plan); o++) {
    tally_output output;
    tally_table_info table;
    TRY(tally_plan_output(plan, o, &output, error));
    TRY(tally_result_table(result, output.name, &table, error));
    if ((table.shape.ndims > 0) != tables) continue;
    tally_series *series = &w->series[w->nseries++];
    TRY(tally_series_open(series, plan, result, o, w->averages, error));
    if (!tables) {
      w->files[0].nseries++;
      continue;
    }
    char name[NAME_MAX + 1];
    if (snprintf(name, sizeof name, "%s.csv", output.name) > NAME_MAX)
      return FAIL(error, TALLY_ERROR_LIMIT, "the name of table '%.40s...' is too long for a file",
                  output.name);
    w->files[w->names.count] = (file){.series = series, .nseries = 1};
    TRY(tally_name_list_add(&w->names, name, strlen(name), error));
  }
  return TALLY_OK;
}

static tally_path path_of(const tally_row_writer *w, int32_t number) {
  return tally_path_in(w->folder.path.text, w->names.names[number]);
}

static tally_status open_file(tally_row_writer *w, int32_t number, tally_error *error) {
  file *f = &w->files[number];
  TRY(tally_csv_declare(&f->csv, "step", "", error));
  TRY(tally_csv_declare(&f->csv, "time", "", error));
  if (w->averages) TRY(tally_csv_declare(&f->csv, "steps", ".averaged", error));
  for (int32_t s = 0; s < f->nseries; s++) TRY(tally_series_declare(&f->series[s], &f->csv, error));
  return tally_csv_open(&f->csv, path_of(w, number).text, w->folder.scratch.text, error);
}

tally_status tally_row_writer_open(const tally_plan *plan, const tally_result *result,
                                   const char *folder, const tally_recorder_options *options,
                                   tally_row_writer **writer, tally_error *error) {
  tally_row_writer *w = *writer = calloc(1, sizeof *w);
  if (!w) return FAIL_MEMORY(error);
  w->folder.lock = -1;
  w->window.last = w->unclean = -1;
  w->resuming = true;
  w->averages = options->average > 1;
  w->series = calloc(tally_plan_output_count(plan) + 1, sizeof *w->series);
  w->files = calloc(tally_plan_output_count(plan) + 1, sizeof *w->files);
  w->locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (!w->series || !w->files || !w->locale) return FAIL_MEMORY(error);
  w->files[0].series = w->series;
  TRY(tally_name_list_add(&w->names, single_values, strlen(single_values), error));
  TRY(list_series(w, plan, result, false, error));
  TRY(list_series(w, plan, result, true, error));
  TRY(tally_folder_open(&w->folder, folder, &w->names, options->start,
                        options->run ? options->run : "", error));
  for (int32_t f = 0; f < w->names.count; f++) TRY(open_file(w, f, error));
  return TALLY_OK;
}

void tally_row_writer_close(tally_row_writer *w) {
  if (!w) return;
  for (int32_t f = 0; f < w->names.count; f++) tally_csv_free(&w->files[f].csv);
  for (int32_t s = 0; s < w->nseries; s++) tally_series_close(&w->series[s]);
  tally_folder_close(&w->folder);
  tally_name_list_free(&w->names);
  if (w->locale) freelocale(w->locale);
  free(w->files);
  free(w->series);
  free(w);
}

/* ---- Recording ---- */

static tally_status write_file(const tally_row_writer *w, int32_t number, tally_moment moment,
                               tally_error *error) {
  const file *f = &w->files[number];
  int64_t samples = 0;
  for (int32_t s = 0; s < f->nseries; s++) {
    tally_series_format_edges(&f->series[s]);
    if (f->series[s].next.samples > samples) samples = f->series[s].next.samples;
  }
  tally_field *values = f->csv.row;
  *values++ = tally_integer_field(moment.step);
  *values++ = tally_real_field(moment.time);
  if (w->averages) *values++ = tally_integer_field(samples);

  const tally_path path = path_of(w, number);
  tally_outfile out;
  tally_csv_append(&f->csv, &out, path.text);
  const int64_t rows = number ? f->series->table.shape.cells : 1;
  for (int64_t cell = 0; cell < rows && !out.failure; cell++) {
    tally_field *field = values;
    for (const tally_series *series = f->series; series < f->series + f->nseries; series++) {
      tally_field *end = tally_series_fill(series, cell, field);
      /* An output that a restart added has missed some of the steps that the row counts. */
      if (series->next.samples < samples) memset(field, 0, (end - field) * sizeof *field);
      field = end;
    }
    tally_csv_put_row(&f->csv, &out);
  }
  return tally_outfile_close(&out, error);
}

static tally_status clean(tally_row_writer *w, tally_error *error) {
  if (w->unclean >= 0) TRY(tally_folder_cut(&w->folder, w->unclean, error));
  w->unclean = -1;
  return TALLY_OK;
}

/* All of the step's rows, or none. */
static tally_status write_rows(tally_row_writer *w, tally_moment moment, tally_error *error) {
  tally_status status = TALLY_OK;
  for (int32_t f = 0; !status && f < w->names.count; f++) status = write_file(w, f, moment, error);
  if (!status) status = tally_folder_finish(&w->folder, moment.step, error);
  if (!status) return TALLY_OK;
  w->unclean = moment.step;
  (void)clean(w, &(tally_error){TALLY_OK}); /* or else the next call does */
  return status;
}

static tally_status resume(tally_row_writer *w, tally_moment moment, tally_error *error) {
  TRY(w->averages ? tally_restore_averages(&w->folder, w->series, w->nseries, moment.step,
                                           moment.earliest, &w->window, error)
                  : tally_remove_averages(&w->folder, moment.step, error));
  TRY(tally_folder_cut(&w->folder, moment.step, error));
  w->resuming = false;
  return TALLY_OK;
}

static __attribute__((noinline)) tally_status record(tally_row_writer *w, tally_result *result,
                                                     tally_moment moment, tally_error *error) {
  TRY(w->resuming ? resume(w, moment, error) : clean(w, error));
  if (!moment.due) return TALLY_OK;
  const bool first = w->window.last < 0 || w->window.last < moment.earliest;
  const tally_sampling sampling = first                           ? TALLY_FIRST_SAMPLE
                                  : w->window.last == moment.step ? TALLY_COUNTED_SAMPLE
                                                                  : TALLY_LATER_SAMPLE;
  for (tally_series *series = w->series; series < w->series + w->nseries; series++) {
    TRY(tally_series_read(series, result, error));
    if (w->averages) tally_average(series, sampling);
  }
  if (moment.has_row) TRY(write_rows(w, moment, error));

  /* The totals outlast their row, since a restart may write it again. */
  w->window = (tally_window){first ? moment.step : w->window.first, moment.step};
  for (tally_series *series = w->series; series < w->series + w->nseries; series++) {
    const tally_step_sums old = series->totals;
    series->totals = series->next;
    series->next = old;
  }
  return TALLY_OK;
}

/* printf and strtod follow the thread's locale and rounding mode, and a NaN could trap. */
tally_status tally_row_writer_record(tally_row_writer *w, tally_result *result, tally_moment moment,
                                     tally_error *error) {
  const locale_t locale = uselocale(w->locale);
  fenv_t callers;
  fegetenv(&callers);
  fesetenv(FE_DFL_ENV);
  const tally_status status = record(w, result, moment, error);
  fesetenv(&callers);
  uselocale(locale);
  return status;
}

tally_status tally_row_writer_checkpoint(tally_row_writer *w, tally_error *error) {
  TRY(clean(w, error));
  if (w->averages && !w->resuming && w->window.last >= 0)
    TRY(tally_save_averages(&w->folder, w->series, w->nseries, w->window, error));
  return tally_folder_flush(&w->folder, error);
}
