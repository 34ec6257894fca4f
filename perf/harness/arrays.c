/* A setup's arrays. On the host they lie in a file in memory, which Python maps too, so that every
 * contender works on the very same bytes. */
#include "harness/setup.h"
#include "harness/trial.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Arrays start on a cache line, and nine lines apart within a page, so as not to share cache sets.
 */
enum { STAGGER_BYTES = 576, MAPPING_BYTES = 65536 };

/* A correctly rounded float is within 6e-8. For doubles, see check.c. */
static const double F32_TOLERANCE = 2e-7, F64_TOLERANCE = 1e-10;

int bench_shared_file(void) {
  static int file = -1;
  if (file < 0) file = memfd_create("tally-bench", 0);
  return file;
}

static int64_t bytes_of(const bench_array *array) {
  return array->count * bench_type_bytes(array->type);
}

static int64_t mapped_bytes(const bench_array *array) {
  return ((array->offset % MAPPING_BYTES + bytes_of(array)) / MAPPING_BYTES + 1) * MAPPING_BYTES;
}

/* Each thread first touches an equal, contiguous share, as a careful application would. */
static void touch(char *memory, int64_t bytes, int threads) {
#pragma omp parallel for schedule(static) num_threads(threads)
  for (int part = 0; part < threads; part++) {
    const int64_t first = bytes * part / threads;
    memset(memory + first, 0, (size_t)(bytes * (part + 1) / threads - first));
  }
}

static void share(bench_trial *trial, bench_array *array) {
  const int64_t start = trial->shared_bytes, stagger = (int64_t)trial->data.narrays * STAGGER_BYTES;
  array->offset = start + stagger;
  trial->shared_bytes += mapped_bytes(array);
  if (ftruncate(bench_shared_file(), trial->shared_bytes))
    bench_fail(trial, "cannot make a file in memory");
  char *mapping = mmap(NULL, (size_t)mapped_bytes(array), PROT_READ | PROT_WRITE, MAP_SHARED,
                       bench_shared_file(), start);
  if (mapping == MAP_FAILED) bench_fail(trial, "out of memory for the data");
  array->shared = mapping + stagger;
  touch(array->shared, bytes_of(array), trial->data.threads);
}

static bench_array *make(bench_trial *trial, bench_array description, const int64_t *shape) {
  if (trial->data.narrays == BENCH_MAX_ARRAYS) bench_fail(trial, "too many arrays");
  bench_array *array = &trial->arrays[trial->data.narrays++];
  *array = description;
  array->ndims = shape[0] ? bench_ndims(shape) : 1;
  array->count = 1;
  for (int d = array->ndims - 1; d >= 0; d--) {
    array->extent[d] = shape[d] ? shape[d] : 1;
    array->strides[d] = bytes_of(array);
    array->count *= array->extent[d];
  }
  array->used = array->count;
  if (array->type == TALLY_F64) array->tolerance = F64_TOLERANCE;
  if (array->type == TALLY_F32) array->tolerance = F32_TOLERANCE;
  array->on_host |= bench_memory(trial) == TALLY_HOST;

  bench_reserve(trial, bytes_of(array) * (array->is_output ? 2 : 1));
  share(trial, array);
  array->host = array->is_output ? bench_scratch(trial, bytes_of(array)) : array->shared;
  if (array->on_host)
    array->data = array->shared;
  else
    bench_must(trial, tally_allocate(trial->context, bytes_of(array), &array->data, &trial->error));
  return array;
}

bench_array *bench_input(bench_trial *trial, const char *name, tally_type type,
                         const int64_t *shape) {
  return make(trial, (bench_array){name, type}, shape);
}

bench_array *bench_output(bench_trial *trial, const char *name, tally_type type,
                          const int64_t *shape) {
  return make(trial, (bench_array){name, type, .is_output = true}, shape);
}

bench_array *bench_host_output(bench_trial *trial, const char *name, tally_type type,
                               const int64_t *shape) {
  return make(trial, (bench_array){name, type, .is_output = true, .on_host = true}, shape);
}

void bench_upload_inputs(bench_trial *trial) {
  for (int i = 0; i < trial->data.narrays; i++) {
    const bench_array *array = &trial->arrays[i];
    if (array->is_output || array->on_host) continue;
    bench_must(trial, tally_copy_in(trial->context, array->data, array->host, bytes_of(array),
                                    &trial->error));
  }
}

void bench_arrays_destroy(bench_trial *trial) {
  for (int i = 0; i < trial->data.narrays; i++) {
    const bench_array *array = &trial->arrays[i];
    if (!array->on_host) tally_free(trial->context, array->data);
    if (array->shared)
      munmap((char *)array->shared - array->offset % MAPPING_BYTES, (size_t)mapped_bytes(array));
  }
  if (trial->shared_bytes && ftruncate(bench_shared_file(), 0)) return;
}

double bench_get(const bench_array *array, int64_t index) {
  switch (array->type) {
  case TALLY_F64: return ((const double *)array->host)[index];
  case TALLY_F32: return ((const float *)array->host)[index];
  case TALLY_I8: return ((const int8_t *)array->host)[index];
  case TALLY_U8: return ((const uint8_t *)array->host)[index];
  case TALLY_I16: return ((const int16_t *)array->host)[index];
  case TALLY_U16: return ((const uint16_t *)array->host)[index];
  case TALLY_I32: return ((const int32_t *)array->host)[index];
  case TALLY_U32: return ((const uint32_t *)array->host)[index];
  case TALLY_I64: return (double)((const int64_t *)array->host)[index];
  default: return (double)((const uint64_t *)array->host)[index];
  }
}

void bench_set(bench_array *array, int64_t index, double value) {
  switch (array->type) {
  case TALLY_F64: ((double *)array->host)[index] = value; break;
  case TALLY_F32: ((float *)array->host)[index] = (float)value; break;
  case TALLY_I8:
  case TALLY_U8: ((uint8_t *)array->host)[index] = (uint8_t)(int64_t)value; break;
  case TALLY_I16:
  case TALLY_U16: ((uint16_t *)array->host)[index] = (uint16_t)(int64_t)value; break;
  case TALLY_I32:
  case TALLY_U32: ((uint32_t *)array->host)[index] = (uint32_t)(int64_t)value; break;
  default: ((int64_t *)array->host)[index] = (int64_t)value;
  }
}

void bench_fill(bench_trial *trial, bench_array *array, double low, double high) {
  const int stream = (int)(array->offset % MAPPING_BYTES / STAGGER_BYTES);
  const bool real = bench_is_real(array);
#pragma omp parallel for schedule(static) num_threads(trial->data.threads)
  for (int64_t i = 0; i < array->count; i++) {
    const double value = bench_random(stream, i, low, high);
    bench_set(array, i, real ? value : floor(value));
  }
}
