/* Python contenders. One child process (peers/python_peer.py) serves the whole run. It maps the
 * trial's arrays, sleeps until its turn, and reads its own clock, so the messages cost it nothing.
 */
#include "harness/json.h"
#include "harness/setup.h"
#include "harness/trial.h"

#include <inttypes.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static const char LOST[] = "the Python process has ended";
static const char ABSENT[] = "absent";

static struct {
  bool tried;
  FILE *requests, *replies;
  char reply[400];
  int contenders; /* so far: the next one's number */
} child;

typedef struct contender {
  int number;
  bool one_thread;
} contender;

static const char *interpreter(void) {
  const char *chosen = getenv("TALLY_BENCH_PYTHON");
  if (chosen && *chosen) return chosen;
  return access(BENCH_PYTHON, X_OK) == 0 ? BENCH_PYTHON : "python3";
}

static void start(void) {
  char script[2 * PATH_MAX], file[16];
  snprintf(script, sizeof script, "%s/../share/tally/bench/python_peer.py", bench_program_folder());
  snprintf(file, sizeof file, "%d", bench_shared_file());
  char *arguments[] = {(char *)interpreter(), script, file, NULL};
  int ends[2];
  child.tried = true;
  if (access(script, R_OK) || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) return;
  signal(SIGPIPE, SIG_IGN);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  pid_t id;
  if (posix_spawnp(&id, arguments[0], &actions, NULL, arguments, environ) == 0) {
    child.requests = fdopen(ends[0], "w");
    child.replies = fdopen(ends[0], "r");
  } else {
    close(ends[0]);
  }
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
}

/* Ends the request. The reply is a number, "absent", or what went wrong. */
static bench_problem ask(double *number) {
  fputs("}\n", child.requests);
  if (fflush(child.requests) || !fgets(child.reply, sizeof child.reply, child.replies)) return LOST;
  child.reply[strcspn(child.reply, "\n")] = '\0';
  char *end;
  *number = strtod(child.reply, &end);
  if (end != child.reply && !*end) return NULL;
  return strcmp(child.reply, ABSENT) == 0 ? ABSENT : child.reply;
}

static void begin(const contender *self, const char *action) {
  fprintf(child.requests, "{\"action\": \"%s\", \"number\": %d", action, self->number);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the contenders share this signature. */
static bench_problem run(void *state, double *answers) {
  (void)answers;
  double ignored;
  begin(state, "check");
  return ask(&ignored);
}

/* On one thread it runs on this core, like the others: cores differ, and so do their caches. */
static bench_problem time_calls(void *state, int64_t calls, double *seconds) {
  const contender *self = state;
  begin(self, "time");
  fprintf(child.requests, ", \"calls\": %" PRId64 ", \"core\": %d", calls,
          self->one_thread ? sched_getcpu() : -1);
  return ask(seconds);
}

static void release(void *state) {
  double ignored;
  begin(state, "release");
  ask(&ignored);
}

static void describe_arrays(const bench_trial *trial, const bench_entry *entry) {
  static const char *const dtypes[] = {"f8", "f4", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"};
  fputs(", \"arrays\": [", child.requests);
  for (int i = 0; i < trial->data.narrays; i++) {
    const bench_array *array = &trial->arrays[i];
    fputs(i ? ", {" : "{", child.requests);
    bench_json_text(child.requests, "name", array->name);
    fprintf(child.requests,
            ", \"dtype\": \"%s\", \"offset\": %" PRId64 ", \"used\": %" PRId64
            ", \"written\": %d, \"shape\": [",
            dtypes[array->type], array->offset, array->used, bench_writes(entry, array));
    for (int d = 0; d < array->ndims; d++)
      fprintf(child.requests, "%s%" PRId64, d ? ", " : "", array->extent[d]);
    fputs("]}", child.requests);
  }
  fputs("], ", child.requests);
}

static bool is_library(const char *name, const char *library) {
  return strcspn(name, "-") == strlen(library) && strncmp(name, library, strlen(library)) == 0;
}

static bool suits(const bench_trial *trial, const char *name) {
  if (bench_memory(trial) == TALLY_DEVICE) return is_library(name, "torch");
  return !is_library(name, "torch") && (trial->data.threads == 1 || is_library(name, "numexpr"));
}

void bench_enter_python(bench_trial *trial, bench_python python) {
  if (!suits(trial, python.name) || !bench_trial_wants(trial, python.name)) return;
  if (!child.tried) start();
  if (!child.requests || !child.replies) return;
  const contender self = {child.contenders++, trial->data.threads == 1};
  bench_entry *entry = bench_setup_entry(trial, python.name, python.variant, python.outputs);
  entry->state = BENCH_KEEP(trial, self);
  entry->run = run;
  entry->time = time_calls;
  entry->release = release;
  entry->tolerance = python.tolerance;
  entry->writes_shared = true;

  begin(&self, "prepare");
  describe_arrays(trial, entry);
  const char *const texts[][2] = {{"name", python.name},
                                  {"statement", python.statement},
                                  {"before", python.before},
                                  {"target", trial->target}};
  for (int i = 0; i < BENCH_COUNT(texts); i++) {
    bench_json_text(child.requests, texts[i][0], texts[i][1]);
    fputs(", ", child.requests);
  }
  fprintf(child.requests, "\"threads\": %d", trial->data.threads);
  double ignored;
  const bench_problem problem = ask(&ignored);
  if (problem == ABSENT)
    memset(&trial->entries[--trial->nentries], 0, sizeof *entry);
  else if (problem)
    bench_trial_disqualify(trial, entry, bench_format(trial, "%s", problem));
}
