/* Map, scan and find. */
#include "native.h"

/* Cuts `out`, which has the shape of all blocks together, as they are cut. */
static tally_status cut(const native_call *call, const native_array *out, tally_blocks **to,
                        tally_error *error) {
  const tally_column column = {"out", out->type};
  const tally_schema schema = {&column, 1, call->program->ndims};
  tally_status status = tally_blocks_create(&schema, call->columns->memory, to, error);
  for (int64_t b = 0; !status && b < call->columns->nblocks; b++) {
    tally_block block = call->columns->blocks[b];
    const tally_view view = {out->data + block.origin[0] * out->strides[0], out->strides};
    block.views = &view;
    block.mesh = NULL;
    status = tally_blocks_add(*to, &block, 1, error);
  }
  return status;
}

/* A map, or with options a scan, into the first of the extra arguments. */
static PyObject *write_out(PyObject *const *args, Py_ssize_t nargs, int extra,
                           const tally_scan_options *options) {
  native_array out;
  native_call call;
  if (!native_array_read(args[NATIVE_CALL_ARGS], &out) ||
      !native_call_begin(&call, args, nargs, extra))
    return NULL;
  if (call.columns->memory != TALLY_HOST) native_lease_await(&call.lease, args[NATIVE_CALL_ARGS]);
  tally_context *context = call.lease.context;
  const tally_plan *plan = call.program->plan;
  tally_blocks *to = NULL;

  PyThreadState *thread = PyEval_SaveThread();
  tally_status status = cut(&call, &out, &to, &call.error);
  if (!status)
    status = options ? tally_scan(context, plan, call.blocks, call.params, options, to, &call.error)
                     : tally_map(context, plan, call.blocks, call.params, to, &call.error);
  tally_blocks_destroy(to);
  PyEval_RestoreThread(thread);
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
