/* The list of cases, and how they shrink. */
#include "harness/case.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Several tiles and boxes, and no multiple of a vector's width. */
enum { TINY_ELEMENTS = 5003, TINY_KEYS = 2503, TINY_BOX = 10, TINY_ACROSS = 2 };
enum { MAX_CASES = 2048, MAX_NAME = 96 };

static bench_case all_cases[MAX_CASES];
static char all_names[MAX_CASES][MAX_NAME];
static int ncases;

void bench_add(bench_case spec, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const bool fits =
      ncases < MAX_CASES && vsnprintf(all_names[ncases], MAX_NAME, format, arguments) < MAX_NAME;
  va_end(arguments);
  if (!fits) {
    fprintf(stderr, "tally-bench: too many cases, or too long a name, at %s\n", format);
    abort();
  }
  spec.name = all_names[ncases];
  all_cases[ncases++] = spec;
}

void bench_add_table(const bench_case *cases, int count) {
  for (int i = 0; i < count; i++) {
    if (!cases[i].last_size) bench_add(cases[i], "%s", cases[i].name);
    for (bench_case spec = cases[i]; spec.last_size && spec.size <= spec.last_size;
         spec.size *= 2) {
      spec.quick[0] = spec.size;
      bench_add(spec, "%s/%" PRId64, spec.name, spec.size);
    }
  }
}

const bench_case *bench_cases(int *count) {
  *count = ncases;
  return all_cases;
}

bench_case bench_case_on(bench_case spec, bool device) {
  if (spec.placement == BENCH_ANYWHERE) {
    spec.placement = device ? BENCH_DEVICE : BENCH_MALLOC;
    for (int i = 0; i < BENCH_MAX_GOALS; i++)
      if (device != (spec.goals[i].when == BENCH_ON_DEVICE)) spec.goals[i].rival = NULL;
  }
  if (device != (spec.placement == BENCH_DEVICE)) spec.name = NULL;
  return spec;
}

bool bench_goal_applies(const bench_goal *goal, const bench_case *spec, int threads,
                        const char *isa) {
  if (!goal->rival || (goal->isa && strcmp(goal->isa, isa) != 0)) return false;
  const bench_when now = spec->placement == BENCH_DEVICE ? BENCH_ON_DEVICE
                         : threads == 1                  ? BENCH_ON_ONE_THREAD
                                                         : BENCH_ON_MANY_THREADS;
  return goal->when == BENCH_ALWAYS || goal->when == now;
}

static int64_t *largest_of(int64_t *shape) {
  int64_t *largest = shape;
  for (int d = 1; d < bench_ndims(shape); d++)
    if (shape[d] > *largest) largest = &shape[d];
  return largest;
}

static bool halve_shape(int64_t *shape) {
  int64_t *largest = largest_of(shape);
  if (*largest < 4) return false;
  *largest /= 2;
  return true;
}

bool bench_halve(bench_case *spec) {
  if (!spec->workload && spec->keys > *largest_of(spec->shape) && spec->keys > 1) {
    spec->keys /= 2;
    return true;
  }
  if (!spec->workload) return halve_shape(spec->shape);
  const bool mesh = spec->workload->schema.ndims == 3;
  if (spec->size < 4) return false;
  spec->size /= 2;
  if (mesh && spec->box > spec->size) spec->box = spec->size;
  return true;
}

static void make_shape_tiny(bench_case *spec) {
  if (spec->keys > TINY_KEYS) spec->keys = TINY_KEYS;
  if (spec->tiny[0]) {
    memcpy(spec->shape, spec->tiny, sizeof spec->shape);
    return;
  }
  const bench_case full = *spec;
  while (bench_elements(spec->shape) > TINY_ELEMENTS && halve_shape(spec->shape)) {
  }
  for (int d = 0; d < TALLY_MAX_DIMS; d++)
    if (spec->shape[d] != full.shape[d]) spec->shape[d] |= 1;
}

void bench_make_tiny(bench_case *spec) {
  if (!spec->workload) {
    make_shape_tiny(spec);
  } else if (spec->box) {
    spec->box = TINY_BOX;
    spec->size = TINY_ACROSS * spec->box;
  } else if (spec->size > TINY_ELEMENTS) {
    spec->size = TINY_ELEMENTS;
  }
}
