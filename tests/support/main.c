/* The runner. It differs from Criterion's own in telling CTest when a whole run is skipped. */
#include "harness.h"

#include <criterion/options.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_SKIPPED = 77 };

/* LLVM's OpenMP runtime leaks a buffer whenever a team grows. */
const char *ignored_leaks(void) __asm__("__lsan_default_suppressions");
const char *ignored_leaks(void) { return "leak:libomp.so\n"; }

/* The probe runs in a child, which keeps the offload runtime out of the process that forks the
 * tests. A probe that crashes is not a reason to skip. */
static bool target_is_absent(const char *target) {
  const pid_t child = fork();
  if (child == 0) {
    tally_context *context = NULL;
    tally_error error;
    if (tally_context_create(target, NULL, &context, &error) != TALLY_ERROR_TARGET) _exit(0);
    (void)fprintf(stderr, "Skipped: %s\n", error.message);
    _exit(EXIT_SKIPPED);
  }
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status) &&
         WEXITSTATUS(status) == EXIT_SKIPPED;
}

/* CTest names a target that may be absent in TALLY_TEST_OPTIONAL_TARGET. One that the user asks for
 * in TALLY_TEST_TARGET is never optional. */
static bool run_is_skipped(void) {
  const char *isa = getenv("TALLY_ISA");
  if (isa && !test_machine_has(isa)) {
    (void)fprintf(stderr, "Skipped: this machine or build has no %s\n", isa);
    return true;
  }
  const char *optional = getenv("TALLY_TEST_OPTIONAL_TARGET");
  if (!optional || strncmp(test_target(), optional, strlen(optional)) == 0) return false;
  setenv("TALLY_TEST_TARGET", optional, 1);
  return target_is_absent(test_target());
}

int main(int argc, char *argv[]) {
  if (run_is_skipped()) return EXIT_SKIPPED;
  struct criterion_test_set *tests = criterion_initialize();
  criterion_options.jobs = 2; /* each test has threads of its own, and perhaps a GPU context */
  const bool failed = criterion_handle_args(argc, argv, true) && !criterion_run_all_tests(tests);
  criterion_finalize(tests);
  return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
