/* Python contenders. One child process (peers/python_peer.py) serves the whole run. It maps the
 * trial's arrays, sleeps until its turn, and reads its own clock, so the messages cost it nothing.
 */
#include "harness/python.h"

#include "harness/json.h"
#include "harness/process.h"
#include "harness/setup.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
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
  char version[32];
} contender;

/* The one that the user names, that install-peers installs, or that the build found. */
static char *interpreter(void) {
  static char peers[PATH_MAX];
  char *chosen = getenv("TALLY_BENCH_PYTHON");
  if (chosen && *chosen) return chosen;
  const char *cache = getenv("TALLY_CACHE"), *folder = cache ? cache : getenv("HOME");
  snprintf(peers, sizeof peers, "%s%s/peers/bin/python3", folder ? folder : "",
           cache ? "" : "/.cache/tally");
  if (access(peers, X_OK) == 0) return peers;
  return access(BENCH_PYTHON, X_OK) == 0 ? BENCH_PYTHON : "python3";
}

static bool find_script(char path[static PATH_MAX], const char *name) {
  if (bench_find_file(path, "../share/tally/bench/%s.py", name)) return true; /* a build tree */
  return bench_find_file(path, BENCH_SCRIPT_FOLDER "/%s.py", name);
}

void bench_run_tool(const char *name, char **arguments) {
  enum { STOP_BISECTING = 128 };
  char script[PATH_MAX];
  const bool found = find_script(script, name);
  setenv("PYTHONDONTWRITEBYTECODE", "1", 1);
  arguments[0] = interpreter();
  arguments[1] = script;
  if (found) execvp(arguments[0], arguments);
  fprintf(stderr, "tally-bench: cannot run %s: %s\n", arguments[found ? 0 : 1], strerror(errno));
  exit(STOP_BISECTING);
}

static void start(void) {
  char script[PATH_MAX], file[16];
  snprintf(file, sizeof file, "%d", bench_shared_file());
  char *arguments[] = {interpreter(), script, file, NULL};
  pid_t id;
  const int channel = find_script(script, "python_peer") ? bench_spawn(arguments, &id) : -1;
  child.tried = true;
  if (channel < 0) {
    printf("Python's peers are absent: cannot run %s %s\n", arguments[0], script);
    return;
  }
  signal(SIGPIPE, SIG_IGN);
  child.requests = fdopen(channel, "w");
  child.replies = fdopen(channel, "r");
}

/* Ends the request. The reply is a number and perhaps a remark, "absent", or what went wrong. */
static bench_problem ask(double *number) {
  fputs("}\n", child.requests);
  if (fflush(child.requests) || !fgets(child.reply, sizeof child.reply, child.replies)) return LOST;
  child.reply[strcspn(child.reply, "\n")] = '\0';
  char *end;
  *number = strtod(child.reply, &end);
  if (end != child.reply && (!*end || *end == ' ')) return NULL;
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

const char *bench_python_version(const bench_entry *entry) {
  return entry->run == run ? ((const contender *)entry->state)->version : NULL;
}

static bool suits(const bench_trial *trial, const char *name) {
  if (bench_memory(trial) == TALLY_DEVICE) return bench_is_named(name, "torch");
  return !bench_is_named(name, "torch") &&
         (trial->data.threads == 1 || bench_is_named(name, "numexpr"));
}

void bench_enter_python(bench_trial *trial, bench_python python) {
  if (!suits(trial, python.name) || !bench_trial_wants(trial, python.name)) return;
  if (!child.tried) start();
  if (!child.requests || !child.replies) return;
  const contender self = {child.contenders++, trial->data.threads == 1};
  bench_entry *entry = bench_trial_enter(
      trial, &(bench_entry){python.name, python.variant, run, BENCH_KEEP(trial, self), release,
                            .time = time_calls, .outputs = python.outputs,
                            .tolerance = python.tolerance, .writes_shared = true});

  begin(&self, "prepare");
  describe_arrays(trial, entry);
  const char *const texts[][2] = {{"name", python.name},
                                  {"statement", python.statement},
                                  {"before", python.before},
                                  {"target", trial->settings.target}};
  for (int i = 0; i < BENCH_COUNT(texts); i++) {
    bench_json_text(child.requests, texts[i][0], texts[i][1]);
    fputs(", ", child.requests);
  }
  fprintf(child.requests, "\"threads\": %d", trial->data.threads);
  double ignored;
  const bench_problem problem = ask(&ignored);
  if (problem == ABSENT)
    bench_trial_withdraw(trial, entry);
  else if (problem)
    bench_trial_disqualify(trial, entry, problem);
  else
    sscanf(child.reply, "%*s %31s", ((contender *)entry->state)->version);
}
