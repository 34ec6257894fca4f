/* Map, scan and find. */
#include "native.h"

/* The arrays that receive the outputs. Each has the shape of all blocks together. */
typedef struct destinations {
  int32_t count;
  native_array *arrays;
  tally_column *columns;
  tally_view *views;
} destinations;

static bool read_destinations(native_call *call, PyObject *list, destinations *to) {
  to->count = tally_plan_output_count(call->program->plan);
  to->arrays =
      PyMem_Calloc(to->count, sizeof *to->arrays + sizeof *to->columns + sizeof *to->views);
  if (!to->arrays) return native_no_memory();
  to->columns = (tally_column *)(to->arrays + to->count);
  to->views = (tally_view *)(to->columns + to->count);
  for (int32_t n = 0; n < to->count; n++) {
    PyObject *array = PyTuple_GetItem(list, n);
    if (!array || !native_array_read(array, &to->arrays[n])) return false;
    if (call->columns->memory != TALLY_HOST) native_lease_await(&call->lease, array);
    tally_output output = {0};
    tally_plan_output(call->program->plan, n, &output, NULL);
    to->columns[n] = (tally_column){output.name, to->arrays[n].type};
  }
  return true;
}

/* Cuts the destinations as the blocks are cut. */
static tally_status cut(const native_call *call, const destinations *out, tally_blocks **to,
                        tally_error *error) {
  const tally_schema schema = {out->columns, out->count, call->program->ndims};
  tally_status status = tally_blocks_create(&schema, call->columns->memory, to, error);
  for (int64_t b = 0; !status && b < call->columns->nblocks; b++) {
    tally_block block = call->columns->blocks[b];
    for (int32_t n = 0; n < out->count; n++) {
      const native_array *array = &out->arrays[n];
      out->views[n] =
          (tally_view){array->data + block.origin[0] * array->strides[0], array->strides};
    }
    block.views = out->views;
    block.mesh = NULL;
    status = tally_blocks_add(*to, &block, 1, error);
  }
  return status;
}

/* A map, or with options a scan, into the first of the extra arguments. */
static PyObject *write_out(PyObject *const *args, Py_ssize_t nargs, int extra,
                           const tally_scan_options *options) {
  native_call call;
  if (!native_call_begin(&call, args, nargs, extra)) return NULL;
  tally_context *context = call.lease.context;
  const tally_plan *plan = call.program->plan;
  destinations out;
  tally_status status = TALLY_OK;
  if (read_destinations(&call, args[NATIVE_CALL_ARGS], &out)) {
    tally_blocks *to = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    status = cut(&call, &out, &to, &call.error);
    if (!status)
      status = options
                   ? tally_scan(context, plan, call.blocks, call.params, options, to, &call.error)
                   : tally_map(context, plan, call.blocks, call.params, to, &call.error);
    tally_blocks_destroy(to);
    PyEval_RestoreThread(thread);
  }
  PyMem_Free(out.arrays);
  return native_call_end(&call, status) ? Py_NewRef(Py_None) : NULL;
}

PyObject *native_map(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  return native_expect(nargs, NATIVE_CALL_ARGS + 1) ? write_out(args, nargs, 1, NULL) : NULL;
}

PyObject *native_scan(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  enum { OP = NATIVE_CALL_ARGS + 1, AXIS, EXCLUSIVE, INITIAL, NARGS };
  tally_value initial;
  if (!native_expect(nargs, NARGS) ||
      (args[INITIAL] != Py_None && !native_value(args[INITIAL], &initial)))
    return NULL;
  const tally_scan_options options = {.op = (tally_scan_op)PyLong_AsLong(args[OP]),
                                      .dimension = (int32_t)PyLong_AsLong(args[AXIS]),
                                      .exclusive = args[EXCLUSIVE] == Py_True,
                                      .initial = args[INITIAL] == Py_None ? NULL : &initial};
  return PyErr_Occurred() ? NULL : write_out(args, nargs, NARGS - NATIVE_CALL_ARGS, &options);
}

PyObject *native_find_all(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  native_array out;
  native_call call;
  if (!native_expect(nargs, NATIVE_CALL_ARGS + 1) ||
      !native_array_read(args[NATIVE_CALL_ARGS], &out) || !native_call_begin(&call, args, nargs, 1))
    return NULL;
  int64_t count = 0;
  PyThreadState *thread = PyEval_SaveThread();
  tally_status status =
      tally_find_all(call.lease.context, call.program->plan, call.blocks, call.params,
                     (int64_t *)out.data, out.extent[0], &count, &call.error);
  PyEval_RestoreThread(thread);
  if (status == TALLY_ERROR_CAPACITY) status = TALLY_OK;
  return native_call_end(&call, status) ? PyLong_FromLongLong(count) : NULL;
}

PyObject *native_find_first(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  native_call call;
  if (!native_call_begin(&call, args, nargs, 0)) return NULL;
  tally_position position;
  PyThreadState *thread = PyEval_SaveThread();
  const tally_status status = tally_find_first(call.lease.context, call.program->plan, call.blocks,
                                               call.params, &position, &call.error);
  PyEval_RestoreThread(thread);
  return native_call_end(&call, status) ? native_flat_index(call.columns, &position) : NULL;
}
