#include "harness.h"

#include <stdarg.h>
#include <stdio.h>

enum { MOST_REPORTS = 10 }; /* one fault inside a loop would otherwise bury the log */

static char note[8192];

void test_note(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(note, sizeof note, format, arguments);
  va_end(arguments);
}

const char *test_current_note(void) { return note; }

void test_report(const char *fault, const char *file, int line) {
  static int reports;
  cr_expect_null(fault, "%s:%d: %s\n%s", basename(file), line, fault, note);
  if (fault && ++reports == MOST_REPORTS) cr_assert_fail("too many failures to go on");
}

uint64_t test_bits(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

double test_from_bits(uint64_t bits) {
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

const char *test_error_fault(tally_status returned, const tally_error *error, tally_status expected,
                             const char *cause) {
  if (returned == expected && error->status == expected && error->message[0] &&
      strcasestr(error->message, cause))
    return NULL;
  return test_format("expected status %d and \"%s\"; got %d, and %d with \"%s\"", expected, cause,
                     returned, error->status, error->message);
}

const char *test_real_fault(tally_result *result, const char *name, double expected) {
  const double value = test_real(result, name);
  const uint64_t bits = isnan(expected) ? 0x7ff8000000000000U : test_bits(expected);
  if (test_bits(value) == bits) return NULL;
  return test_format("%s is %.17g (%016" PRIx64 "), not %.17g (%016" PRIx64 ")", name, value,
                     test_bits(value), expected, bits);
}

const char *test_near_fault(tally_result *result, const char *name, double expected,
                            double tolerance) {
  if (!isfinite(expected)) return test_real_fault(result, name, expected);
  const double value = test_real(result, name);
  if (fabs(value - expected) <= tolerance) return NULL;
  return test_format("%s is %.17g, not %.17g: off by %.3g where %.3g is allowed", name, value,
                     expected, fabs(value - expected), tolerance);
}

const char *test_integer_fault(tally_result *result, const char *name, int64_t expected) {
  const int64_t value = test_integer(result, name);
  if (value == expected) return NULL;
  return test_format("%s is %" PRId64 ", not %" PRId64, name, value, expected);
}

const char *test_position_text(const tally_position *position) {
  test_text text = {0};
  test_append(&text, "found %" PRId64 ", block %" PRId64 ", index", position->found,
              position->block_id);
  for (int d = 0; d < TALLY_MAX_DIMS; d++) test_append(&text, " %" PRId64, position->index[d]);
  return text.string;
}

const char *test_total_fault(tally_result *result, const char *name, int64_t low, double real) {
  if (fabs(real - (double)low) < 0x1p63) return test_integer_fault(result, name, low);
  tally_error error = {0};
  const char *fault = test_error_fault(tally_result_integer(result, name, &low, &error), &error,
                                       TALLY_ERROR_RANGE, "overflows");
  if (fault) return fault;
  return isinf(real) ? test_real_fault(result, name, real)
                     : test_near_fault(result, name, real, 1e-12 * fabs(real));
}

const char *test_position_fault(tally_result *result, const char *name,
                                const tally_position *expected) {
  const tally_position position = test_position(result, name);
  if (memcmp(&position, expected, sizeof position) == 0) return NULL;
  return test_format("%s is (%s), not (%s)", name, test_position_text(&position),
                     test_position_text(expected));
}

static const char *output_fault(const tally_output *output, tally_result *result,
                                tally_result *expected) {
  const char *name = output->name;
  if (output->kind == TALLY_REAL || (output->optional && isnan(test_real(expected, name))))
    return test_real_fault(result, name, test_real(expected, name));
  if (output->kind == TALLY_INTEGER)
    return test_integer_fault(result, name, test_integer(expected, name));
  const tally_position position = test_position(expected, name);
  return test_position_fault(result, name, &position);
}

const char *test_same_fault(const tally_plan *plan, tally_result *result, tally_result *expected) {
  for (int32_t number = 0; number < tally_plan_output_count(plan); number++) {
    tally_output output = {0};
    ASSERT_OK(tally_plan_output(plan, number, &output, &error));
    const char *fault = output_fault(&output, result, expected);
    if (fault) return fault;
  }
  return NULL;
}
