/* Lends each call a context, and keeps them usable across a fork. Contexts are made and destroyed
 * under the GIL, which a fork also holds: no child inherits a lock of hwloc's or the loader's. */
#include "native.h"

#include <tally/exchange.h>

/* Enough for a pool of threads. A caller beyond it pays for a new context. */
enum { MOST_IDLE = 32 };

/* A call that needs more workspace than this takes far longer than allocating it again. */
enum { MOST_KEPT_BYTES = 64 << 20 };

static native_lease idle[MOST_IDLE]; /* the most recently used is last */
static int nidle;

static const char *environment(const char *name) {
  const char *value = getenv(name); // NOLINT(concurrency-mt-unsafe): Python sets it under the GIL
  return value && *value ? value : NULL;
}

/* What `auto` comes to. Host data stays on the CPU, so there is no need to start a GPU for it.
 * For other data the GPU starts at once, because the caller must know whether it does. */
static const char *resolve(const char *target, tally_memory memory) {
  if (strcmp(target, "auto") != 0) return target;
  const char *chosen = environment("TALLY_TARGET");
  if (chosen && strcmp(chosen, "auto") != 0) return chosen;
  if (memory != TALLY_HOST) return "gpu,cpu";
  return environment("OMP_TARGET_OFFLOAD") ? target : "cpu";
}

static bool read_threads(PyObject *threads, int32_t *count) {
  *count = 0;
  if (threads != Py_None) {
    if (!PyIndex_Check(threads)) {
      PyErr_Format(native_type_error, "`threads` must be an integer or None, not %R", threads);
      return false;
    }
    const Py_ssize_t wanted = PyNumber_AsSsize_t(threads, NULL);
    if (wanted == -1 && PyErr_Occurred()) return false;
    if (wanted < 1 || wanted > INT32_MAX)
      return native_refuse(TALLY_ERROR_ARGUMENT, "`threads` must be None, or from 1 to 2^31 - 1");
    *count = (int32_t)wanted;
  }
  return true;
}

static native_lease remove_idle(int number) {
  const native_lease lease = idle[number];
  memmove(&idle[number], &idle[number + 1], (--nidle - number) * sizeof *idle);
  return lease;
}

static void destroy(native_lease lease) {
  tally_context_destroy(lease.context);
  free(lease.target);
}

static bool create(const char *target, const char *key, int32_t threads, native_lease *lease) {
  const tally_context_options options = {.threads = threads};
  tally_context_info info;
  tally_error error;
  *lease = (native_lease){.target = strdup(key), .threads = threads, .wait = TALLY_WAIT_NONE};
  if (!lease->target) return native_no_memory();
  if (tally_context_create(target, &options, &lease->context, &error) ||
      tally_context_describe(lease->context, &info, &error)) {
    destroy(*lease);
    return native_raise(&error);
  }
  lease->on_device = info.memory != TALLY_HOST;
  return true;
}

bool native_lease_take(PyObject *target, PyObject *threads, tally_memory memory,
                       native_lease *lease) {
  int32_t count = 0;
  const char *name = native_string(target, "`target`");
  if (!name || !read_threads(threads, &count)) return false;
  const char *key = resolve(name, memory);
  for (int n = nidle - 1; n >= 0; n--)
    if (idle[n].threads == count && strcmp(idle[n].target, key) == 0) {
      *lease = remove_idle(n);
      return true;
    }
  /* Given `auto`, the library says when a mistake is in TALLY_TARGET. */
  return create(key == environment("TALLY_TARGET") ? name : key, key, count, lease);
}

void native_lease_return(const native_lease *lease) {
  tally_statistics statistics;
  if (!tally_context_statistics(lease->context, &statistics, NULL) &&
      statistics.workspace_bytes > MOST_KEPT_BYTES)
    tally_context_trim(lease->context);
  if (nidle == MOST_IDLE) destroy(remove_idle(0));
  idle[nidle] = *lease;
  idle[nidle++].wait = TALLY_WAIT_NONE;
  if (lease->on_device) tally_context_set_wait(lease->context, TALLY_WAIT_DEVICE, NULL, NULL);
}

void native_lease_await(native_lease *lease, PyObject *array) {
  int wait = TALLY_WAIT_DEVICE;
  PyObject *handle = NULL;
  PyObject *pair = PyObject_GetAttrString(array, "wait");
  void *stream =
      pair && PyArg_ParseTuple(pair, "iO", &wait, &handle) ? PyLong_AsVoidPtr(handle) : NULL;
  Py_XDECREF(pair);
  const bool unknown = PyErr_Occurred() != NULL;
  PyErr_Clear();
  if (lease->wait == TALLY_WAIT_NONE && !unknown) {
    lease->wait = wait;
    lease->stream = stream;
  } else if (unknown ||
             (wait != TALLY_WAIT_NONE && (wait != (int)lease->wait || stream != lease->stream))) {
    lease->wait = TALLY_WAIT_DEVICE;
    lease->stream = NULL;
  }
  tally_context_set_wait(lease->context, lease->wait, lease->stream, NULL);
}

PyObject *native_describe(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  native_lease lease;
  if (!native_expect(nargs, 2) ||
      !native_lease_take(args[0], Py_None, args[1] == Py_True ? TALLY_DEVICE : TALLY_HOST, &lease))
    return NULL;
  tally_context_info info;
  tally_error error;
  PyObject *description = tally_context_describe(lease.context, &info, &error)
                              ? native_raise(&error)
                              : Py_BuildValue("ssi", info.target, info.fallback, info.threads);
  native_lease_return(&lease);
  return description;
}

PyObject *native_idle_contexts(PyObject *Py_UNUSED(module), PyObject *const *Py_UNUSED(args),
                               Py_ssize_t Py_UNUSED(nargs)) {
  return PyLong_FromLong(nidle);
}

PyObject *native_before_fork(PyObject *Py_UNUSED(module), PyObject *const *Py_UNUSED(args),
                             Py_ssize_t Py_UNUSED(nargs)) {
  tally_prepare_fork();
  return Py_NewRef(Py_None);
}

PyObject *native_after_fork(PyObject *Py_UNUSED(module), PyObject *const *Py_UNUSED(args),
                            Py_ssize_t Py_UNUSED(nargs)) {
  /* The library refuses a parent's device, but in a new context a list of targets falls back. */
  for (int n = nidle - 1; n >= 0; n--)
    if (idle[n].on_device) destroy(remove_idle(n));
  return Py_NewRef(Py_None);
}
