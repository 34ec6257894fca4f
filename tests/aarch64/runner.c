/* Runs Criterion's tests under qemu-user, by taking the place of a few of its functions.
 *
 * Criterion executes its program anew for each test. That needs binfmt_misc, and makes qemu
 * translate the same code again, which takes longer than most tests. Here each test is a fork of
 * one process, and inherits the translations. */
#include "support/harness.h"
#include "tally/exchange.h"

#include <criterion/internal/ordered-set.h>
#include <criterion/options.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* A test's exit status. Any other is a failure, so a stray exit(0) does not pass. */
enum { FAILED = 1, PASSED = 76, SKIPPED = 77 };
enum { PATIENCE_SECONDS = 300 };

/* Of the test that this process runs. */
static struct criterion_test_extra_data of_suite, of_test;
static int verdict = PASSED;

void criterion_internal_test_setup(void) {
  if (of_suite.init) of_suite.init();
  if (of_test.init) of_test.init();
}

void criterion_internal_test_main(void (*fn)(void)) { fn(); }

void criterion_internal_test_teardown(void) {
  if (of_test.fini) of_test.fini();
  if (of_suite.fini) of_suite.fini();
  _exit(verdict);
}

void criterion_send_assert(struct criterion_assert_stats *stats) {
  if (stats->passed) return;
  (void)fprintf(stderr, "%s:%u: %s\n", stats->file, stats->line, stats->message);
  verdict = FAILED;
}

void criterion_abort_test(void) { _exit(FAILED); }

void criterion_skip_test(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)fprintf(stderr, "[SKIP] %s: ", of_test.identifier_);
  (void)vfprintf(stderr, format, arguments);
  (void)fputc('\n', stderr);
  va_end(arguments);
  _exit(verdict == PASSED ? SKIPPED : verdict);
}

static void *nothing(void *argument) { return argument; }

/* qemu discards its translations when the first thread starts, so that comes first. */
static void translate_common_code(void) {
  pthread_t thread;
  if (!pthread_create(&thread, NULL, nothing, NULL)) pthread_join(thread, NULL);
  const test_table *table = test_table_create(test_context(NULL), "x k:i32", 100);
  test_real(test_run(table, "a = var(x where k < 1) + sum(2 * x) / count(); b = argmax(x)"), "a");
  test_run(table, "by k into 2; a = mean(x); b = min(x)");
  test_release_all();
}

static int run(const struct criterion_suite *suite, const struct criterion_test *test) {
  tally_prepare_fork();
  const pid_t child = fork();
  if (child == 0) {
    if (suite->data) of_suite = *suite->data;
    of_test = *test->data;
    alarm(PATIENCE_SECONDS);
    test->test();
    _exit(FAILED);
  }
  int status = 0;
  const bool ended = child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status);
  if (ended && (WEXITSTATUS(status) == PASSED || WEXITSTATUS(status) == SKIPPED))
    return WEXITSTATUS(status);
  (void)fprintf(stderr, "[FAIL] %s%s\n", test->data->identifier_, ended ? "" : " was killed");
  return FAILED;
}

int criterion_run_all_tests(struct criterion_test_set *tests) {
  const char *pattern = criterion_options.pattern ? criterion_options.pattern : "*";
  int counts[SKIPPED + 1] = {0};
  translate_common_code();
  for (struct criterion_ordered_set_node *s = tests->suites->first; s; s = s->next) {
    const struct criterion_suite_set *suite = (const void *)(s + 1);
    for (struct criterion_ordered_set_node *t = suite->tests ? suite->tests->first : NULL; t;
         t = t->next) {
      const struct criterion_test *test = (const void *)(t + 1);
      if (!fnmatch(pattern, test->data->identifier_, FNM_EXTMATCH))
        counts[run(&suite->suite, test)]++;
    }
  }
  (void)fprintf(stderr, "%d passed, %d skipped, %d failed\n", counts[PASSED], counts[SKIPPED],
                counts[FAILED]);
  return counts[PASSED] && !counts[FAILED];
}
