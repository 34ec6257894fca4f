/* SciPy, in a child process that waits between calls, so that it takes its turns with the others.
 * Sending back the matrix takes under a thousandth of its time. */
#include "cases/hausdorff.h"

#include <inttypes.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static const char LOST[] = "the Python process has ended";

typedef struct child {
  const bench_data *data;
  double *distances;
  pid_t id;    /* 0 if it has not started */
  int channel; /* its input and output, or -1 */
} child;

static bool send_all(const child *self, const void *bytes, int64_t count) {
  return send(self->channel, bytes, (size_t)count, MSG_NOSIGNAL) == count;
}

static bool start(child *self) {
  char sets[24], points[24];
  snprintf(sets, sizeof sets, "%" PRId64, self->data->boxes);
  snprintf(points, sizeof points, "%" PRId64, self->data->side);
  char *arguments[] = {BENCH_PYTHON, BENCH_SCRIPT, sets, points, NULL};
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) return false;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  if (posix_spawn(&self->id, arguments[0], &actions, NULL, arguments, environ)) self->id = 0;
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  self->channel = ends[0];
  return self->id != 0;
}

static bench_problem prepare(const bench_data *data, void **state) {
  child *self = *state = malloc(sizeof *self);
  if (!self) return "out of memory";
  *self = (child){data, bench_blank_matrix(data), .channel = -1};
  if (!self->distances) return "out of memory";
  if (!start(self)) return "cannot start " BENCH_PYTHON;
  const int64_t bytes = data->stored * (int64_t)sizeof(double);
  return send_all(self, data->host[0], bytes) && send_all(self, data->host[1], bytes) ? NULL : LOST;
}

static bench_problem run(void *state, double *answers) { // NOLINT(readability-non-const-parameter)
  (void)answers;
  const child *self = state;
  const int64_t bytes = self->data->boxes * self->data->boxes * (int64_t)sizeof(double);
  if (!send_all(self, "", 1)) return LOST;
  for (int64_t have = 0, more = 0; have < bytes; have += more) {
    more = read(self->channel, (char *)self->distances + have, (size_t)(bytes - have));
    if (more <= 0) return LOST;
  }
  return NULL;
}

static bench_problem digest(void *state, double *answers) {
  const child *self = state;
  bench_digest(self->data, self->distances, answers);
  return NULL;
}

static void release(void *state) {
  child *self = state;
  if (self->channel >= 0) close(self->channel);
  if (self->id) waitpid(self->id, NULL, 0);
  free(self->distances);
  free(self);
}

static const bench_contender contender = {"scipy", NULL,    "hausdorff", prepare,
                                          run,     release, digest};
const bench_peer bench_module = {"SciPy, through " BENCH_PYTHON, &contender, 1};
