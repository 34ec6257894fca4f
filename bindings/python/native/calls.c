/* What every call of a plan does first and last. */
#include "native.h"

/* A cached plan holds on to no longer a list than this. */
enum { MOST_KEPT_BLOCKS = 256 };

bool native_value(PyObject *number, tally_value *value) {
  if (PyFloat_Check(number)) {
    *value = (tally_value){.real = PyFloat_AsDouble(number)};
    return true;
  }
  *value = (tally_value){.integer = (int64_t)PyLong_AsUnsignedLongLongMask(number)};
  return value->integer != -1 || !PyErr_Occurred();
}

static bool take_array(native_call *call, int32_t p, PyObject *bound) {
  if (!call->arrays) call->arrays = PyMem_Calloc(call->program->nparams, sizeof *call->arrays);
  if (!call->arrays) return native_no_memory();
  return native_array_value(bound, &call->arrays[p], &call->params[p]);
}

bool native_take_params(native_call *call, PyObject *values) {
  if (call->program->nparams == 0) return true;
  call->params = PyMem_Malloc(call->program->nparams * sizeof *call->params);
  if (!call->params) return native_no_memory();
  for (int32_t p = 0; p < call->program->nparams; p++) {
    PyObject *value = PyTuple_GetItem(values, p);
    if (!value || !(PyTuple_Check(value) ? take_array(call, p, value)
                                         : native_value(value, &call->params[p])))
      return false;
  }
  return true;
}

void native_free_params(native_call *call) {
  PyMem_Free(call->params);
  PyMem_Free(call->arrays);
}

static bool is_on_device(const native_call *call, int32_t p) {
  return call->arrays[p].param.memory == TALLY_DEVICE;
}

/* An array on a device takes the call there, even if its columns are on the host. */
static tally_memory memory_of(const native_call *call) {
  for (int32_t p = 0; call->arrays && p < call->program->nparams; p++)
    if (is_on_device(call, p)) return TALLY_DEVICE;
  return call->columns->memory;
}

static bool take_blocks(native_call *call) {
  native_program *program = call->program;
  const native_columns *columns = call->columns;
  const tally_schema schema = {program->columns, program->ncolumns, program->ndims};
  call->blocks = program->spare_blocks[columns->memory];
  program->spare_blocks[columns->memory] = NULL;
  tally_blocks_clear(call->blocks);
  if ((!call->blocks &&
       tally_blocks_create(&schema, columns->memory, &call->blocks, &call->error)) ||
      tally_blocks_add(call->blocks, columns->blocks, columns->nblocks, &call->error))
    return native_raise(&call->error);
  return true;
}

static void await_arrays(native_call *call) {
  for (int32_t p = 0; call->arrays && p < call->program->nparams; p++)
    if (is_on_device(call, p)) native_lease_await(&call->lease, call->arrays[p].object);
  if (call->columns->memory == TALLY_HOST) return;
  PyObject *arrays = call->columns->arrays;
  for (Py_ssize_t n = 0; n < PyList_Size(arrays); n++)
    native_lease_await(&call->lease, PyList_GetItem(arrays, n));
}

static void release(native_call *call) {
  tally_blocks **spare = &call->program->spare_blocks[call->columns->memory];
  if (*spare || call->columns->nblocks > MOST_KEPT_BLOCKS)
    tally_blocks_destroy(call->blocks);
  else
    *spare = call->blocks;
  native_free_params(call);
}

bool native_call_begin(native_call *call, PyObject *const *args, Py_ssize_t nargs, int extra) {
  if (!native_expect(nargs, NATIVE_CALL_ARGS + extra)) return false;
  call->program = (native_program *)args[0];
  call->columns = (native_columns *)args[1];
  if (!Py_IS_TYPE(args[0], native_program_type) || !Py_IS_TYPE(args[1], native_columns_type) ||
      call->program->ncolumns != call->columns->ncolumns) {
    PyErr_SetString(PyExc_TypeError, "expected a Program and its Columns");
    return false;
  }
  call->blocks = NULL;
  call->params = NULL;
  call->arrays = NULL;
  if (native_take_params(call, args[2]) && take_blocks(call) &&
      native_lease_take(call->columns->target, args[3], memory_of(call), &call->lease)) {
    await_arrays(call);
    return true;
  }
  release(call);
  return false;
}

bool native_call_refill(native_call *call, PyObject *columns) {
  const native_columns *first = call->columns;
  const native_columns *next = (native_columns *)columns;
  if (!native_is(columns, native_columns_type)) return false;
  if (next->ncolumns != first->ncolumns || next->ndims != first->ndims ||
      next->memory != first->memory)
    return native_refuse(TALLY_ERROR_ARGUMENT, "the chunks of a call must all be on one device");
  tally_blocks_clear(call->blocks);
  if (tally_blocks_add(call->blocks, next->blocks, next->nblocks, &call->error))
    return native_raise(&call->error);
  call->columns = next;
  await_arrays(call);
  call->columns = first;
  return true;
}

bool native_call_end(native_call *call, tally_status status) {
  native_lease_return(&call->lease);
  release(call);
  if (status) native_raise(&call->error);
  return !PyErr_Occurred();
}
