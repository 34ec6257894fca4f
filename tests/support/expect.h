/* Checks. They are macros only to report the caller's line. */
#ifndef TEST_EXPECT_H
#define TEST_EXPECT_H

#include "tally.h"

#include <criterion/criterion.h>
#include <stdbool.h>

/* Names the case in hand, such as a size or a seed, in every failure until the next note. */
void test_note(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *test_current_note(void);

/* `call` passes &error, which these two declare. ASSERT_OK ends the test if it fails. */
#define ASSERT_OK(call)                                                                            \
  do {                                                                                             \
    tally_error error = {0};                                                                       \
    const tally_status test_status = (call);                                                       \
    cr_assert_eq(test_status, TALLY_OK, "%s\n%s\n%s", #call, error.message, test_current_note());  \
  } while (0)

/* The message must contain `cause`, in any case. */
#define EXPECT_ERROR(call, expected, cause)                                                        \
  do {                                                                                             \
    tally_error error = {0};                                                                       \
    const tally_status test_status = (call);                                                       \
    EXPECT_NO_FAULT(test_error_fault(test_status, &error, expected, cause));                       \
  } while (0)

/* The same bits; if `expected` is any NaN, the positive quiet one. */
#define EXPECT_REAL(result, name, expected) EXPECT_NO_FAULT(test_real_fault(result, name, expected))
#define EXPECT_NEAR(result, name, expected, tolerance)                                             \
  EXPECT_NO_FAULT(test_near_fault(result, name, expected, tolerance))
#define EXPECT_INTEGER(result, name, expected)                                                     \
  EXPECT_NO_FAULT(test_integer_fault(result, name, expected))

/* An integer sum or product, given its low 64 bits and its value as a real. If it does not fit, it
 * must be refused as an integer and right as a real. */
#define EXPECT_TOTAL(result, name, low, real)                                                      \
  EXPECT_NO_FAULT(test_total_fault(result, name, low, real))

/* The arguments after `id` are the global index. */
#define EXPECT_POSITION(result, name, id, ...)                                                     \
  EXPECT_NO_FAULT(test_position_fault(result, name, &(tally_position){1, id, {__VA_ARGS__}}))
#define EXPECT_NO_POSITION(result, name)                                                           \
  EXPECT_NO_FAULT(test_position_fault(result, name, &(tally_position){0}))

/* Every output of `plan` has the same bits in both results. */
#define EXPECT_SAME(plan, result, expected) EXPECT_NO_FAULT(test_same_fault(plan, result, expected))

#define EXPECT_NO_FAULT(fault) test_report(fault, __FILE__, __LINE__)

/* Fails the test, and lets it go on, unless `fault` is NULL. */
void test_report(const char *fault, const char *file, int line);

/* Each describes what is wrong, or returns NULL. */
const char *test_error_fault(tally_status returned, const tally_error *error, tally_status expected,
                             const char *cause);
const char *test_real_fault(tally_result *result, const char *name, double expected);
const char *test_near_fault(tally_result *result, const char *name, double expected,
                            double tolerance);
const char *test_integer_fault(tally_result *result, const char *name, int64_t expected);
const char *test_total_fault(tally_result *result, const char *name, int64_t low, double real);
const char *test_position_fault(tally_result *result, const char *name,
                                const tally_position *expected);
const char *test_same_fault(const tally_plan *plan, tally_result *result, tally_result *expected);

const char *test_position_text(const tally_position *position);
uint64_t test_bits(double value);
double test_from_bits(uint64_t bits);

#endif
