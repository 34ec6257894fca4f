/* Lays out, allocates and fills a trial's columns. */
#include "harness/setup.h"
#include "harness/trial.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

/* As a double these bytes are a NaN, so a contender that uses a ghost cell gets a wrong answer. */
enum { GHOST_BYTE = 0xff };

int64_t bench_type_bytes(tally_type type) {
  switch (type) {
  case TALLY_I8:
  case TALLY_U8: return 1;
  case TALLY_I16:
  case TALLY_U16: return 2;
  case TALLY_F32:
  case TALLY_I32:
  case TALLY_U32: return 4;
  default: return 8;
  }
}

static void lay_out(const bench_case *spec, bench_data *data) {
  const bench_workload *workload = spec->workload;
  const bool mesh = workload->schema.ndims == 3;
  data->ndims = mesh ? 3 : 1;
  data->side = mesh ? spec->box : spec->size;
  data->before = spec->before;
  data->ghosts = workload->ghosts;
  data->pitch = data->side + 2 * data->ghosts;
  data->across = spec->size / data->side;
  data->boxes = data->elements = data->stored = workload->levels ? workload->levels : 1;
  for (int d = 0; d < data->ndims; d++) {
    data->boxes *= data->across;
    data->elements *= data->across * data->side;
    data->stored *= data->across * data->pitch;
  }
}

static void fill_run(const bench_workload *workload, const bench_data *data, int64_t first,
                     int64_t count) {
  if (workload->fill) workload->fill(data, first, count);
  for (int c = 0; !workload->fill && c < workload->schema.ncolumns; c++) {
    bench_array column = {.type = workload->schema.columns[c].type, .host = data->host[c]};
    for (int64_t i = first; i < first + count; i++)
      bench_set(&column, i, bench_random(c, i, workload->ranges[c].low, workload->ranges[c].high));
  }
}

static void fill_box(const bench_workload *workload, const bench_data *data, int64_t box) {
  if (workload->reads_ghosts) {
    fill_run(workload, data, box * (data->stored / data->boxes), data->stored / data->boxes);
    return;
  }
  for (int c = 0; c < workload->schema.ncolumns; c++) {
    const int64_t bytes =
        data->stored / data->boxes * bench_type_bytes(workload->schema.columns[c].type);
    memset((char *)data->host[c] + box * bytes, GHOST_BYTE, (size_t)bytes);
  }
  for (int64_t k = 0; k < data->side; k++)
    for (int64_t j = 0; j < data->side; j++)
      fill_run(workload, data, bench_row(data, box, j, k), data->side);
}

/* Each thread first touches an equal, contiguous share, as a careful application would. */
static void fill(const bench_workload *workload, const bench_data *data) {
  const int64_t parts = data->ndims == 1 ? data->threads : data->boxes;
#pragma omp parallel for schedule(static) num_threads(data->threads)
  for (int64_t part = 0; part < parts; part++) {
    if (data->ndims == 1) {
      const int64_t first = data->side * part / parts;
      fill_run(workload, data, first, data->side * (part + 1) / parts - first);
    } else {
      fill_box(workload, data, part);
    }
  }
}

/* As a new process gets it. glibc maps a large array by itself, at one offset in a page, but takes
 * it from the heap once one has been freed, and a case's time would depend on those before it. */
static void *fresh_malloc(size_t bytes) {
#ifdef M_MMAP_THRESHOLD
  enum { AT_FIRST = 128 << 10, AT_MOST = 32 << 20 };
  malloc_trim(0);
  mallopt(M_MMAP_THRESHOLD, AT_FIRST);
  void *memory = malloc(bytes);
  mallopt(M_MMAP_THRESHOLD, AT_MOST);
  mallopt(M_TRIM_THRESHOLD, 2 * AT_MOST);
  return memory;
#else
  return malloc(bytes);
#endif
}

static void allocate_column(bench_trial *trial, int column, int64_t bytes) {
  const bench_placement placement = trial->spec->placement;
  void **host = &trial->data.host[column], **target = &trial->data.columns[column];
  if (placement != BENCH_MALLOC)
    bench_must(trial, tally_allocate(trial->context, bytes, target, &trial->error));
  *host = placement == BENCH_ALLOCATE ? *target : fresh_malloc((size_t)bytes);
  if (placement == BENCH_MALLOC) *target = *host;
  if (!*host) bench_fail(trial, "out of memory for the data");
}

void bench_data_create(bench_trial *trial) {
  const bench_workload *workload = trial->spec->workload;
  const tally_schema *schema = &workload->schema;
  bench_data *data = &trial->data;
  lay_out(trial->spec, data);

  for (int c = 0; c < schema->ncolumns; c++)
    bench_reserve(trial, data->stored * bench_type_bytes(schema->columns[c].type));
  trial->bytes = 0;
  for (int c = 0; c < schema->ncolumns; c++) {
    const int64_t width = bench_type_bytes(schema->columns[c].type);
    allocate_column(trial, c, data->stored * width);
    if (bench_reads(workload, c)) trial->bytes += data->elements * width;
  }
  fill(workload, data);
  if (trial->spec->placement != BENCH_DEVICE) return;
  for (int c = 0; c < schema->ncolumns; c++) {
    const int64_t bytes = data->stored * bench_type_bytes(schema->columns[c].type);
    bench_must(trial, tally_copy_in(trial->context, data->columns[c], data->host[c], bytes,
                                    &trial->error));
  }
}

void bench_data_destroy(bench_trial *trial) {
  const bench_placement placement = trial->spec->placement;
  for (int c = 0; c < BENCH_MAX_COLUMNS && trial->context; c++) {
    if (placement != BENCH_ALLOCATE) free(trial->data.host[c]);
    if (placement != BENCH_MALLOC) tally_free(trial->context, trial->data.columns[c]);
  }
}
