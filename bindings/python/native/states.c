/* A tally_result that outlasts a call: it is added to, merged, packed and read. Only one thread may
 * use it at a time. */
#include "native.h"

#include <tally/exchange.h>

static tally_result *result_of(PyObject *state) {
  return native_is(state, native_state_type) ? ((native_state *)state)->result : NULL;
}

static PyObject *none_unless(tally_status status, const tally_error *error) {
  return status ? native_raise(error) : Py_NewRef(Py_None);
}

PyObject *native_new_state(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  enum { PROGRAM, KEPT, EXTENTS, NARGS };
  int64_t kept[TALLY_MAX_DIMS];
  tally_axes axes = {0};
  if (!native_expect(nargs, NARGS) || !native_is(args[PROGRAM], native_program_type) ||
      !native_read_indices(args[KEPT], kept) || !native_read_indices(args[EXTENTS], axes.extent))
    return NULL;
  axes.count = (int32_t)PySequence_Size(args[KEPT]);
  for (int32_t a = 0; a < axes.count; a++) axes.dimension[a] = (int32_t)kept[a];
  native_state *self = (native_state *)PyType_GenericAlloc(native_state_type, 0);
  if (!self) return NULL;
  self->program = (native_program *)Py_NewRef(args[PROGRAM]);
  tally_error error;
  if (!tally_result_create_table(self->program->plan, &axes, &self->result, &error))
    return (PyObject *)self;
  Py_DECREF((PyObject *)self);
  return native_raise(&error);
}

PyObject *native_add(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  native_call call;
  tally_result *result =
      native_expect(nargs, NATIVE_CALL_ARGS + 1) ? result_of(args[NATIVE_CALL_ARGS]) : NULL;
  if (!result || !native_call_begin(&call, args, nargs, 1)) return NULL;
  PyThreadState *thread = PyEval_SaveThread();
  const tally_status status =
      tally_reduce(call.lease.context, call.blocks, call.params, result, &call.error);
  PyEval_RestoreThread(thread);
  return native_call_end(&call, status) ? Py_NewRef(Py_None) : NULL;
}

PyObject *native_merge(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  tally_result *into = native_expect(nargs, 2) ? result_of(args[0]) : NULL;
  const tally_result *from = into ? result_of(args[1]) : NULL;
  tally_error error;
  return from ? none_unless(tally_result_merge(into, from, &error), &error) : NULL;
}

PyObject *native_is_staged(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  tally_result *result = native_expect(nargs, 1) ? result_of(args[0]) : NULL;
  tally_exchange exchange; /* which only a staged result refuses */
  return result ? PyBool_FromLong(tally_exchange_begin(result, &exchange, NULL)) : NULL;
}

PyObject *native_pack(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  const tally_result *result = native_expect(nargs, 1) ? result_of(args[0]) : NULL;
  const int64_t size = tally_result_packed_size(result);
  PyObject *bytes = result ? PyBytes_FromStringAndSize(NULL, size) : NULL;
  tally_error error;
  if (!bytes || !tally_result_pack(result, PyBytes_AsString(bytes), size, &error)) return bytes;
  Py_DECREF(bytes);
  return native_raise(&error);
}

PyObject *native_unpack(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  tally_result *result = native_expect(nargs, 2) ? result_of(args[0]) : NULL;
  char *bytes = NULL;
  Py_ssize_t size = 0;
  if (!result || PyBytes_AsStringAndSize(args[1], &bytes, &size)) return NULL;
  tally_error error;
  return none_unless(tally_result_unpack(result, bytes, size, &error), &error);
}

/* ---- Reading ---- */

PyObject *native_read_value(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  tally_result *result = native_expect(nargs, 2) ? result_of(args[0]) : NULL;
  const long number = result ? PyLong_AsLong(args[1]) : -1;
  if (PyErr_Occurred()) return NULL;
  return native_single_value(((native_state *)args[0])->program, result, (int32_t)number, NULL);
}

PyObject *native_read_table(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  tally_result *result = native_expect(nargs, 3) ? result_of(args[0]) : NULL;
  const char *name = result ? native_string(args[1], "the name of an output") : NULL;
  native_array out;
  if (!name || !native_array_read(args[2], &out)) return NULL;
  const tally_array array = {out.data, out.strides, out.type};
  tally_error error;
  return none_unless(tally_result_read(result, name, &array, &error), &error);
}

PyObject *native_read_positions(PyObject *Py_UNUSED(module), PyObject *const *args,
                                Py_ssize_t nargs) {
  enum { STATE, NAME, PITCHES, OUT, NARGS };
  tally_result *result = native_expect(nargs, NARGS) ? result_of(args[STATE]) : NULL;
  const char *name = result ? native_string(args[NAME], "the name of an output") : NULL;
  int64_t pitches[TALLY_MAX_DIMS];
  native_array out;
  if (!name || !native_read_indices(args[PITCHES], pitches) || !native_array_read(args[OUT], &out))
    return NULL;
  const int64_t cells = out.extent[0];
  tally_position *positions = PyMem_Calloc(cells, sizeof *positions);
  if (!positions) return native_no_memory();
  tally_error error;
  const tally_status status = tally_result_positions(result, name, positions, cells, &error);
  int64_t *numbers = (int64_t *)out.data;
  for (int64_t c = 0; !status && c < cells; c++) {
    numbers[c] = positions[c].found ? 0 : -1;
    for (int d = 0; d < TALLY_MAX_DIMS; d++) numbers[c] += pitches[d] * positions[c].index[d];
  }
  PyMem_Free(positions);
  return none_unless(status, &error);
}

static void destroy(PyObject *object) {
  native_state *self = (native_state *)object;
  tally_result_destroy(self->result);
  Py_DECREF((PyObject *)self->program);
  native_free_object(object);
}

static PyType_Slot slots[] = {{Py_tp_dealloc, destroy}, {0}};
PyType_Spec native_state_spec = {"tally._native.State", sizeof(native_state), 0,
                                 Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
