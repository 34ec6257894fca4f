/* Runs each shape at a quarter of its largest size, at that size, and at ten times a limit, under a
 * cap on memory. It fails if memory grows much faster than the size, or if a status is wrong. Times
 * are printed, and only a runaway one fails. */
#include "shapes.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STEP = 4, BEYOND = 10, CAP_GIB = 2, RUNAWAY_SECONDS = 60 };

/* Buffers that double may be nearly empty. Quadratic growth would be STEP * STEP. */
enum { MOST_GROWTH = 2 * STEP, NOISE_MIB = 4 };

typedef struct usage {
  bool as_expected;
  double seconds, mib;
} usage;

static double seconds_of(struct timeval time) {
  return (double)time.tv_sec + 1e-6 * (double)time.tv_usec;
}

static usage measure(const shape *s, int64_t size, tally_status expected) {
  (void)fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    setrlimit(RLIMIT_DATA, &(struct rlimit){(rlim_t)CAP_GIB << 30, (rlim_t)CAP_GIB << 30});
    setrlimit(RLIMIT_CPU, &(struct rlimit){RUNAWAY_SECONDS, RUNAWAY_SECONDS});
    tally_error error = {.message = "it succeeded"};
    const bool right = s->run(size, &error) == expected;
    if (!right) (void)fprintf(stderr, "%s, %" PRId64 ": %s\n", s->name, size, error.message);
    _exit(!right);
  }
  int status = -1;
  struct rusage used = {0};
  if (child > 0) wait4(child, &status, 0, &used);
  return (usage){status == 0, seconds_of(used.ru_utime) + seconds_of(used.ru_stime),
                 (double)used.ru_maxrss / 1024};
}

int main(void) {
  bool failed = false;
  printf("%-26s %9s %21s %21s %10s\n", "", "size", "ms: quarter, whole", "MiB: quarter, whole",
         "refused");
  for (const shape *s = shapes; s->name; s++) {
    const usage base = measure(s, 2, s->expected);
    const usage small = measure(s, s->largest / STEP, s->expected);
    const usage large = measure(s, s->largest, s->expected);
    const usage refusal = s->beyond ? measure(s, BEYOND * s->largest, s->beyond) : (usage){true};
    const bool right = base.as_expected && small.as_expected && large.as_expected &&
                       refusal.as_expected &&
                       large.mib - base.mib <= MOST_GROWTH * (small.mib - base.mib) + NOISE_MIB;
    printf("%-26s %9" PRId64 " %10.0f %10.0f %10.1f %10.1f", s->name, s->largest,
           1e3 * small.seconds, 1e3 * large.seconds, small.mib - base.mib, large.mib - base.mib);
    if (s->beyond) printf(" %7.0f ms", 1e3 * refusal.seconds);
    puts(right ? "" : "  FAILED");
    failed = failed || !right;
  }
  return failed;
}
