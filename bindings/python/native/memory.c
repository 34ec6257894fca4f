/* Device memory: that of outputs, its owner, and the work on it. */
#include "native.h"

static const char allocation_name[] = "tally.allocation";

/* Memory is freed through the context that allocated it, whenever Python drops it. So each device
 * has a context for this alone, which lives for ever and is used only under the GIL. */
static tally_context *allocator(PyObject *target) {
  static PyObject *allocators;
  if (!allocators) allocators = PyDict_New();
  if (!allocators) return NULL;
  PyObject *known = PyDict_GetItem(allocators, target);
  if (known) return PyLong_AsVoidPtr(known);
  native_lease lease;
  if (!native_lease_take(target, Py_None, TALLY_DEVICE, &lease)) return NULL;
  PyObject *address = PyLong_FromVoidPtr(lease.context);
  const bool kept = address && PyDict_SetItem(allocators, target, address) == 0;
  Py_XDECREF(address);
  if (kept)
    free(lease.target);
  else
    native_lease_return(&lease);
  return kept ? lease.context : NULL;
}

static void release(PyObject *capsule) {
  tally_free(PyCapsule_GetContext(capsule), PyCapsule_GetPointer(capsule, allocation_name));
}

PyObject *native_allocate(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  if (!native_expect(nargs, 2)) return NULL;
  const int64_t bytes = PyLong_AsLongLong(args[1]);
  tally_context *context = PyErr_Occurred() ? NULL : allocator(args[0]);
  if (!context) return NULL;
  void *memory = NULL;
  tally_error error;
  if (tally_allocate(context, bytes, &memory, &error)) return native_raise(&error);
  PyObject *owner = PyCapsule_New(memory, allocation_name, release);
  if (!owner) {
    tally_free(context, memory);
    return NULL;
  }
  PyCapsule_SetContext(owner, context);
  return Py_BuildValue("KN", (unsigned long long)(uintptr_t)memory, owner);
}

PyObject *native_copy(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  enum { TARGET, TO, FROM, BYTES, TO_DEVICE, NARGS };
  native_array to;
  native_array from;
  native_lease lease;
  if (!native_expect(nargs, NARGS)) return NULL;
  const int64_t bytes = PyLong_AsLongLong(args[BYTES]);
  if (PyErr_Occurred() || !native_array_read(args[TO], &to) ||
      !native_array_read(args[FROM], &from) ||
      !native_lease_take(args[TARGET], Py_None, TALLY_DEVICE, &lease))
    return NULL;
  native_lease_await(&lease, args[args[TO_DEVICE] == Py_True ? TO : FROM]);
  tally_error error;
  PyThreadState *thread = PyEval_SaveThread();
  const tally_status status =
      args[TO_DEVICE] == Py_True ? tally_copy_in(lease.context, to.data, from.data, bytes, &error)
                                 : tally_copy_out(lease.context, to.data, from.data, bytes, &error);
  PyEval_RestoreThread(thread);
  native_lease_return(&lease);
  return status ? native_raise(&error) : Py_NewRef(Py_None);
}

PyObject *native_locate(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  native_lease lease;
  if (!native_expect(nargs, 2)) return NULL;
  const void *memory = PyLong_AsVoidPtr(args[1]);
  if (PyErr_Occurred() || !native_lease_take(args[0], Py_None, TALLY_DEVICE, &lease)) return NULL;
  int32_t gpu = 0;
  tally_error error;
  const tally_status status = tally_locate(lease.context, memory, &gpu, &error);
  native_lease_return(&lease);
  return status ? native_raise(&error) : PyLong_FromLong(gpu);
}

PyObject *native_wait(PyObject *Py_UNUSED(module), PyObject *const *Py_UNUSED(args),
                      Py_ssize_t Py_UNUSED(nargs)) {
  native_lease lease;
  PyObject *cpu = PyUnicode_FromString("cpu");
  const bool taken = cpu && native_lease_take(cpu, Py_None, TALLY_HOST, &lease);
  Py_XDECREF(cpu);
  if (!taken) return NULL;
  tally_error error;
  PyThreadState *thread = PyEval_SaveThread();
  const tally_status status = tally_context_wait(lease.context, &error);
  PyEval_RestoreThread(thread);
  native_lease_return(&lease);
  return status ? native_raise(&error) : Py_NewRef(Py_None);
}
