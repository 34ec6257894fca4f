/* Hausdorff distances, which can take long enough to need Ctrl-C. */
#include "native.h"

#include <omp.h>

/* Taking the GIL from a busy thread takes 5 ms, so this costs 5% at worst. */
static const double SECONDS_BETWEEN_CHECKS = 0.1;

typedef struct watch {
  PyThreadState *thread;
  double last_check;
} watch;

static int check_signals(void *user, double Py_UNUSED(done)) {
  watch *w = user;
  if (omp_get_wtime() - w->last_check < SECONDS_BETWEEN_CHECKS) return 0;
  PyEval_RestoreThread(w->thread);
  const int interrupted = PyErr_CheckSignals();
  w->thread = PyEval_SaveThread();
  w->last_check = omp_get_wtime();
  return interrupted;
}

PyObject *native_hausdorff(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  enum { POINTS, OFFSETS, OUT, SYMMETRIC, ON_DEVICE, TARGET, THREADS, NARGS };
  native_array points;
  native_array offsets;
  native_array out;
  if (!native_expect(nargs, NARGS) || !native_array_read(args[POINTS], &points) ||
      !native_array_read(args[OFFSETS], &offsets) || !native_array_read(args[OUT], &out))
    return NULL;
  tally_point_sets sets = {.ndims = (int32_t)points.extent[1],
                           .type = points.type,
                           .memory = args[ON_DEVICE] == Py_True ? TALLY_DEVICE : TALLY_HOST,
                           .npoints = points.extent[0],
                           .nsets = offsets.extent[0] - 1,
                           .offsets = (const int64_t *)offsets.data};
  for (int d = 0; d < sets.ndims && d < TALLY_MAX_POINT_DIMS; d++)
    sets.coordinates[d] = (tally_view){points.data + d * points.strides[1], points.strides};
  native_lease lease;
  if (!native_lease_take(args[TARGET], args[THREADS], sets.memory, &lease)) return NULL;
  if (sets.memory != TALLY_HOST) native_lease_await(&lease, args[POINTS]);

  tally_error error;
  watch w = {PyEval_SaveThread(), omp_get_wtime()};
  const tally_hausdorff_options options = {
      .symmetric = args[SYMMETRIC] == Py_True, .progress = check_signals, .user = &w};
  const tally_status status =
      tally_hausdorff(lease.context, &sets, NULL, &options, (double *)out.data, &error);
  PyEval_RestoreThread(w.thread);
  native_lease_return(&lease);
  if (PyErr_Occurred()) return NULL;
  return status ? native_raise(&error) : Py_NewRef(Py_None);
}
