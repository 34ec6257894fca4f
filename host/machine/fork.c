/* Watches for forks, to know when the OpenMP threads of the main thread no longer exist. */
#include "host/machine/fork.h"

#include "tally/exchange.h"

#include <fcntl.h>
#include <link.h>
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* From proc(5): two fields of /proc/self/stat, and one of the flags. */
enum { FLAGS_FIELD = 9, THREADS_FIELD = 20, FORKED_WITHOUT_EXEC = 0x40 };

/* The thread that forks is the child's main thread. Any other was started later. */
static bool main_team_lost;
static _Thread_local bool forks_without_team;

/* A field of /proc/self/stat, or 0 if it cannot be read. It avoids stdio, since a signal handler
 * may fork. */
static long process_field(int number) {
  char line[512] = "";
  const int file = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  const bool known = read(file, line, sizeof line - 1) > 0;
  close(file);
  const char *before = known ? strrchr(line, ')') : NULL; /* the second field may hold spaces */
  for (int field = 2; before && field < number; field++) before = strchr(before + 1, ' ');
  return before ? strtol(before, NULL, 10) : 0;
}

bool tally_team_is_lost(void) { return main_team_lost && syscall(SYS_gettid) == getpid(); }

/* Ends the OpenMP threads so that a child can start its own. That is done only on request, because
 * the application uses the same threads and would lose its threadprivate data. */
void tally_prepare_fork(void) {
#if __GNUC__ >= 9 || defined(__clang__) /* older runtimes cannot end a team */
  forks_without_team = !tally_team_is_lost() && omp_pause_resource_all(omp_pause_soft) == 0;
#endif
}

static void before_fork(void) {
  if (!tally_team_is_lost() && process_field(THREADS_FIELD) == 1) forks_without_team = true;
}

static void in_parent(void) { forks_without_team = false; }

static void in_child(void) {
  main_team_lost = !forks_without_team;
  forks_without_team = false;
}

enum { FOUND_TALLY = 1, FOUND_LIBGOMP };

/* Objects are visited in the order in which they were loaded. */
static int find_tally_or_libgomp(struct dl_phdr_info *object, size_t size, void *data) {
  (void)size, (void)data;
  for (int h = 0; h < object->dlpi_phnum; h++) {
    const ElfW(Phdr) *segment = &object->dlpi_phdr[h];
    const uintptr_t offset = (uintptr_t)&main_team_lost - object->dlpi_addr - segment->p_vaddr;
    if (segment->p_type == PT_LOAD && offset < segment->p_memsz) return FOUND_TALLY;
  }
  return strstr(object->dlpi_name, "libgomp") ? FOUND_LIBGOMP : 0;
}

/* A child may load Tally only after the fork, when other code has already used libgomp. */
__attribute__((constructor)) static void watch_forks(void) {
  main_team_lost = dl_iterate_phdr(find_tally_or_libgomp, NULL) == FOUND_LIBGOMP &&
                   process_field(FLAGS_FIELD) & FORKED_WITHOUT_EXEC;
  pthread_atfork(before_fork, in_parent, in_child);
}
