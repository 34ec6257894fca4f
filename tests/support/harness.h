/* What every test includes. The harness uses Tally's public API alone.
 *
 *   TALLY_TEST_TARGET   where the tests run: cpu (the default), emu, gpu or gpu:N
 *   TALLY_ISA           the CPU's instruction set
 *   TALLY_TEST_SEED     replaces the seed of every random test
 *   TALLY_TEST_ROUNDS   multiplies the number of random plans
 *   TALLY_TEST_SMALL    cuts sizes as on `emu`, for a simulated GPU or processor
 *   TALLY_TEST_SLOW     adds and enlarges the tests that tests/suite/CMakeLists.txt lists as slow
 *   TALLY_DATA          the folder of public data; the tests that need it skip without it
 *
 * Harness functions fail the test instead of returning an error, so only the test's own thread may
 * call them. What they return is released when the test ends: open each file with TEST_SUITE. */
#ifndef TEST_HARNESS_H
#define TEST_HARNESS_H

#include "expect.h"
#include "objects.h"
#include "random.h"
#include "scope.h"
#include "table.h"
#include "target.h"

#include <criterion/criterion.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Whether this build is many times slower than a release. */
#if !defined(__OPTIMIZE__) || defined(TEST_EMULATED) || defined(__SANITIZE_ADDRESS__) ||           \
    defined(__SANITIZE_THREAD__)
#define TEST_INSTRUMENTED 1
#elif defined(__has_feature)
#define TEST_INSTRUMENTED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define TEST_INSTRUMENTED 0
#endif

#define TEST_SUITE(name) TestSuite(name, .fini = test_release_all)
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

#endif
