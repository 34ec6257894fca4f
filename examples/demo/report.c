#include "report.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { HISTORY_COLUMNS = 6, NARROW = 14, WIDE = 22 };

/* Targets add in different orders. Moments are good to 1e-12, and outputs such as a centroid or an
 * emittance lose a few more digits to cancellation. */
static const double TOLERANCE = 1e-9;

static tally_output output_of(const tally_plan *plan, int32_t number) {
  tally_output output = {.name = ""};
  tally_plan_output(plan, number, &output, NULL);
  return output;
}

static void print_reading(tally_kind kind, reading value, int width) {
  char text[32] = "none";
  if (kind == TALLY_REAL)
    snprintf(text, sizeof text, "%.*g", width == WIDE ? 12 : 6, value.real);
  else if (value.natural)
    snprintf(text, sizeof text, "%" PRIu64, value.natural);
  else if (kind == TALLY_INTEGER)
    snprintf(text, sizeof text, "%" PRId64, value.integer);
  else if (value.integer >= 0)
    snprintf(text, sizeof text, "#%" PRId64, value.integer);
  printf(" %*s", width, text);
}

static int32_t cells_of(const simulation *record, int32_t output) {
  return record->first_cell[output + 1] - record->first_cell[output];
}

static bool is_listed(const char *name, const char *const *names) {
  while (*names && strcmp(*names, name) != 0) names++;
  return *names != NULL;
}

void print_history(const tally_plan *plan, const simulation *record, const char *const *names) {
  int32_t shown[HISTORY_COLUMNS], count = 0;
  for (int32_t i = 0; i < tally_plan_output_count(plan) && count < HISTORY_COLUMNS; i++)
    if (cells_of(record, i) == 1 && (!names || is_listed(output_of(plan, i).name, names)))
      shown[count++] = i;

  printf("\nTurn by turn, on %s\n%8s", record->target, "turn");
  for (int i = 0; i < count; i++) printf(" %*s", NARROW, output_of(plan, shown[i]).name);
  for (int s = 0; s < record->nsnapshots; s++) {
    printf("\n%8" PRId64, record->turns[s]);
    for (int i = 0; i < count; i++)
      print_reading(output_of(plan, shown[i]).kind,
                    record->readings[s][record->first_cell[shown[i]]], NARROW);
  }
  putchar('\n');
}

void print_outputs(const tally_plan *plan, const simulation *records, int count) {
  printf("\n%-*s", WIDE + 2, "After the last turn");
  for (int r = 0; r < count; r++) printf(" %*s", WIDE, records[r].target);
  for (int32_t i = 0; i < tally_plan_output_count(plan); i++) {
    const tally_output output = output_of(plan, i);
    for (int32_t c = 0; c < cells_of(records, i); c++) {
      int used = printf("\n  %s", output.name) - 3;
      if (cells_of(records, i) > 1) used += printf("[%d]", c);
      printf("%*s", used < WIDE ? WIDE - used : 0, "");
      for (const simulation *r = records; r < records + count; r++)
        print_reading(output.kind, r->readings[r->nsnapshots - 1][r->first_cell[i] + c], WIDE);
    }
  }
  putchar('\n');
}

void print_throughput(const simulation *records, int count) {
  puts("\nThroughput of the diagnostics, with the data on the target");
  for (const simulation *record = records; record < records + count; record++)
    if (record->simulated)
      printf("  %-6s is simulated, and has no speed to report\n", record->target);
    else
      printf("  %-6s %10.2f million particles/s%s\n", record->target,
             record->particles_per_second * 1e-6,
             strcmp(record->target, "emu") == 0
                 ? " (the GPU's kernels run on the CPU: not a GPU figure)"
                 : "");
}

/* Relative to the largest value that the output takes, since many swing through zero. Integers,
 * positions, infinities and NaNs must match exactly. */
static double difference_in(const simulation *first, const simulation *second, int32_t output) {
  double largest = 0, difference = 0;
  for (int n = 0; n < first->nsnapshots * cells_of(first, output); n++) {
    const int s = n % first->nsnapshots, cell = first->first_cell[output] + n / first->nsnapshots;
    const reading a = first->readings[s][cell], b = second->readings[s][cell];
    if (a.integer != b.integer || a.natural != b.natural) return INFINITY;
    if (isfinite(a.real) && isfinite(b.real)) {
      largest = fmax(largest, fmax(fabs(a.real), fabs(b.real)));
      difference = fmax(difference, fabs(a.real - b.real));
    } else if (a.real != b.real && !(isnan(a.real) && isnan(b.real))) {
      return INFINITY;
    }
  }
  return difference > 0 ? difference / largest : 0;
}

static bool compare(const tally_plan *plan, const simulation *first, const simulation *second) {
  double worst = 0;
  for (int32_t i = 0; i < tally_plan_output_count(plan); i++) {
    const double difference = difference_in(first, second, i);
    if (difference > TOLERANCE)
      printf("  %s DISAGREES with %s on %s, by %.1e relative\n", second->target, first->target,
             output_of(plan, i).name, difference);
    worst = fmax(worst, difference);
  }
  if (worst > TOLERANCE) return false;
  printf("  %s agrees with %s: the largest relative difference is %.1e, and %.0e is allowed\n",
         second->target, first->target, worst, TOLERANCE);
  return true;
}

bool print_agreement(const tally_plan *plan, const simulation *records, int count) {
  puts("\nAgreement of all outputs, at the turns shown");
  if (count == 1) printf("  Only %s ran, so there is nothing to compare.\n", records->target);
  bool agree = true;
  for (int r = 1; r < count; r++) agree &= compare(plan, records, &records[r]);
  return agree;
}
