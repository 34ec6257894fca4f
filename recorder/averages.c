#include "averages.h"

#include <math.h>
#include <string.h>

/* Knuth's two-sum. */
static tally_running_sum plus(tally_running_sum total, double value) {
  const double sum = total.sum + value;
  const double part = sum - total.sum;
  return (tally_running_sum){sum, total.error + ((total.sum - (sum - part)) + (value - part))};
}

/* The quotient is corrected by its remainder, so that the mean of equal values is that value. */
static double mean(tally_running_sum total, double count) {
  const double rough = total.sum / count;
  if (!isfinite(rough)) return rough;
  const double rest = fma(-rough, count, total.sum) + total.error;
  return rest == 0 ? rough : rough + rest / count;
}

void tally_average(tally_series *series, tally_sampling sampling) {
  if (!series->totals.samples) sampling = TALLY_FIRST_SAMPLE;
  series->next.samples = sampling == TALLY_FIRST_SAMPLE
                             ? 1
                             : series->totals.samples + (sampling == TALLY_LATER_SAMPLE);
  for (int64_t r = 0; r < series->nreals; r++) {
    tally_running_sum total = series->totals.sums[r];
    if (sampling == TALLY_FIRST_SAMPLE) total = (tally_running_sum){series->reals[r]};
    if (sampling == TALLY_LATER_SAMPLE) total = plus(total, series->reals[r]);
    series->next.sums[r] = total;
    series->reals[r] = mean(total, (double)series->next.samples);
  }
}

/* A file is a heading, and then for each series an entry, its name and its sums. */
typedef struct heading {
  char format[16];
  tally_window window;
  int64_t count;
} heading;

typedef struct entry {
  int64_t name_length, nreals;
  int64_t extent[TALLY_MAX_DIMS];
  int64_t samples;
} entry;

#define FORMAT "tally sums 1"

static entry entry_of(const tally_series *series) {
  entry own = {(int64_t)strlen(series->output.name), series->nreals, {0}, series->totals.samples};
  for (int d = 0; d < series->table.shape.ndims; d++) own.extent[d] = series->table.shape.extent[d];
  return own;
}

tally_status tally_save_averages(const tally_folder *folder, const tally_series *list,
                                 int32_t count, tally_window window, tally_error *error) {
  const tally_path path = tally_saved_averages(folder, window.last);
  tally_outfile out;
  tally_outfile_replace(&out, path.text, folder->scratch.text);
  tally_outfile_put(&out, &(heading){FORMAT, window, count}, sizeof(heading));
  for (const tally_series *series = list; series < list + count; series++) {
    const entry own = entry_of(series);
    tally_outfile_put(&out, &own, sizeof own);
    tally_outfile_text(&out, series->output.name);
    tally_outfile_put(&out, series->totals.sums, series->nreals * sizeof(tally_running_sum));
  }
  return tally_outfile_close(&out, error);
}

/* Returns the next `count` items of `rest`, or NULL if it lacks them. */
static const char *take(tally_contents *rest, int64_t count, size_t size) {
  if (count < 0 || (uint64_t)count > rest->size / size) return NULL;
  const char *items = rest->bytes;
  *rest = (tally_contents){items + count * size, rest->size - count * size};
  return items;
}

static bool take_entry(tally_contents *rest, tally_series *list, int32_t count) {
  entry saved;
  const char *bytes = take(rest, 1, sizeof saved);
  if (!bytes) return false;
  memcpy(&saved, bytes, sizeof saved);
  const char *name = take(rest, saved.name_length, 1);
  const char *sums = take(rest, saved.nreals, sizeof(tally_running_sum));
  if (!name || !sums || saved.samples < 0 || saved.samples == INT64_MAX) return false;
  for (tally_series *series = list; series < list + count; series++) {
    const entry own = entry_of(series);
    if (memcmp(&own, &saved, offsetof(entry, samples)) != 0 ||
        memcmp(series->output.name, name, saved.name_length) != 0)
      continue;
    series->totals.samples = saved.samples;
    memcpy(series->totals.sums, sums, saved.nreals * sizeof(tally_running_sum));
  }
  return true;
}

static bool take_file(tally_contents rest, tally_series *list, int32_t count, int64_t earliest,
                      tally_window *window) {
  heading saved;
  const char *bytes = take(&rest, 1, sizeof saved);
  if (!bytes || memcmp(bytes, FORMAT, sizeof FORMAT) != 0) return false;
  memcpy(&saved, bytes, sizeof saved);
  if (saved.window.first < earliest) return true;
  for (int64_t e = 0; e < saved.count; e++)
    if (!take_entry(&rest, list, count)) return false;
  *window = saved.window;
  return !rest.size;
}

tally_status tally_restore_averages(const tally_folder *folder, tally_series *list, int32_t count,
                                    int64_t step, int64_t earliest, tally_window *window,
                                    tally_error *error) {
  *window = (tally_window){.last = -1};
  for (int32_t s = 0; s < count; s++) list[s].totals.samples = 0;
  /* An application may record its checkpoint's step again, or go on to the next. A file of the step
   * before serves for both. */
  int64_t found = -1;
  TRY(tally_find_averages(folder, step - 1, &found, error));
  if (found < step - 1) TRY(tally_find_averages(folder, step, &found, error));
  if (found >= 0 && found >= earliest) {
    const tally_path path = tally_saved_averages(folder, found);
    tally_contents file;
    TRY(tally_map_file(path.text, &file, error));
    const bool sound = take_file(file, list, count, earliest, window);
    tally_unmap_file(file);
    if (!sound)
      return FAIL(error, TALLY_ERROR_FILE,
                  "%s: this file is damaged; remove it, and the next row will average fewer steps",
                  tally_path_tail(path.text));
  }
  return tally_remove_averages(folder, step, error);
}
