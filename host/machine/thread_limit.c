/* Counts the threads that the process can still start, by starting them. No limit can simply be
 * read: those on tasks, address space, mappings and committed memory all apply, and other
 * processes share some of them. */
#include "host/machine/thread_limit.h"

#include <ctype.h>
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* A number with a unit of B, K, M or G, by default K. 0 if the variable is not set. */
static size_t size_in(const char *variable) {
  static const char units[] = "BKMG";
  const char *text = getenv(variable); // NOLINT(concurrency-mt-unsafe)
  if (!text) return 0;
  char *end = NULL;
  const size_t number = strtoull(text, &end, 10);
  end += strspn(end, " \t");
  const char *unit = strchr(units, *end ? toupper((unsigned char)*end) : 'K');
  return unit ? number << 10 * (unit - units) : 0;
}

/* The stack size of the runtime's threads, or 0 for the system's default. */
static size_t stack_bytes(void) {
  static const char *const variables[] = {"OMP_STACKSIZE", "GOMP_STACKSIZE", "KMP_STACKSIZE"};
  size_t largest = 0;
  for (size_t v = 0; v < sizeof variables / sizeof *variables; v++) {
    const size_t bytes = size_in(variables[v]);
    if (bytes > largest) largest = bytes;
  }
  return largest;
}

static void *wait_for(void *gate) {
  pthread_mutex_lock(gate);
  pthread_mutex_unlock(gate);
  return NULL;
}

/* Starts as many as it can of `most` threads, which all live until the last has started. */
static int32_t count_by_starting(pthread_t *threads, int32_t most) {
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes)) return 0;
  pthread_attr_setstacksize(&attributes, stack_bytes()); /* a refusal leaves the default */
#ifdef KMP_VERSION_MAJOR
  /* Each thread of LLVM's runtime calls malloc as it starts, and glibc then reserves 64 MiB of
   * addresses for its arena. A guard of that size takes as many, and no memory either. */
  pthread_attr_setguardsize(&attributes, (size_t)64 << 20);
#endif
  pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
  int32_t count = 0;
  pthread_mutex_lock(&gate);
  while (count < most && !pthread_create(&threads[count], &attributes, wait_for, &gate)) count++;
  pthread_mutex_unlock(&gate);
  for (int32_t t = 0; t < count; t++) pthread_join(threads[t], NULL);
  pthread_attr_destroy(&attributes);
  return count;
}

int32_t tally_spare_threads(int32_t wanted) {
  static pthread_t threads[2 * TALLY_MOST_THREADS];
  return count_by_starting(threads, 2 * wanted) / 2;
}
