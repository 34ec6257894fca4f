/* Reductions: whole ones into a dict, and tables into arrays. */
#include "native.h"

#include <inttypes.h>

static PyObject *wide_integer(int64_t high, uint64_t low) {
  const bool negative = high < 0;
  char digits[sizeof "-" + 2 * 16];
  snprintf(digits, sizeof digits, "%s%" PRIx64 "%016" PRIx64, negative ? "-" : "",
           negative ? ~(uint64_t)high + !low : (uint64_t)high, negative ? -low : low);
  return PyLong_FromString(digits, NULL, 16);
}

PyObject *native_single_value(const native_program *program, tally_result *result, int32_t number,
                              const native_columns *columns) {
  tally_error failure;
  tally_error *error = &failure;
  tally_output output;
  double real = 0;
  int64_t integer = 0;
  uint64_t natural = 0;
  tally_position position;
  if (tally_plan_output(program->plan, number, &output, error)) return native_raise(error);
  if (output.kind == TALLY_REAL && !tally_result_real(result, output.name, &real, error))
    return PyFloat_FromDouble(real);
  if (output.is_unsigned && !tally_result_unsigned(result, output.name, &natural, NULL))
    return PyLong_FromUnsignedLongLong(natural);
  if (output.kind == TALLY_INTEGER && !tally_result_integer(result, output.name, &integer, error))
    return PyLong_FromLongLong(integer);
  if (output.optional && !tally_result_real(result, output.name, &real, NULL) && isnan(real))
    return Py_NewRef(Py_None);
  if (output.kind == TALLY_INTEGER &&
      !tally_result_wide(result, output.name, &integer, &natural, NULL))
    return wide_integer(integer, natural);
  if (output.kind != TALLY_POSITION) return native_raise(error);
  const tally_array cell = {&integer, .type = TALLY_I64}; /* if it is that of a table's cell */
  if (!tally_result_read(result, output.name, &cell, columns ? NULL : error))
    return integer < 0 ? Py_NewRef(Py_None) : PyLong_FromLongLong(integer);
  if (columns && !tally_result_position(result, output.name, &position, error))
    return native_flat_index(columns, &position);
  return native_raise(error);
}

static PyObject *read_outputs(native_call *call, tally_result *result) {
  const int32_t count = tally_plan_output_count(call->program->plan);
  PyObject *outputs = PyObject_CallNoArgs(native_result_class);
  for (int32_t n = 0; outputs && n < count; n++) {
    PyObject *value = native_single_value(call->program, result, n, call->columns);
    if (!value || PyDict_SetItem(outputs, PyTuple_GetItem(call->program->names, n), value))
      Py_CLEAR(outputs);
    Py_XDECREF(value);
  }
  return outputs;
}

PyObject *native_reduce(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  native_call call;
  if (!native_call_begin(&call, args, nargs, 0)) return NULL;
  tally_result *result = call.program->spare_result;
  call.program->spare_result = NULL;

  PyThreadState *thread = PyEval_SaveThread();
  tally_result_reset(result);
  tally_status status =
      result ? TALLY_OK : tally_result_create(call.program->plan, &result, &call.error);
  if (!status)
    status = tally_reduce(call.lease.context, call.blocks, call.params, result, &call.error);
  PyEval_RestoreThread(thread);

  PyObject *outputs = native_call_end(&call, status) ? read_outputs(&call, result) : NULL;
  tally_result_destroy(call.program->spare_result);
  call.program->spare_result = result;
  return outputs;
}

static bool read_axes(const native_columns *columns, PyObject *kept, tally_axes *axes) {
  *axes = (tally_axes){0};
  for (int32_t d = 0; d < columns->ndims; d++) {
    PyObject *dimension = PyLong_FromLong(d); /* small, so it cannot fail */
    const int keep = PySequence_Contains(kept, dimension);
    Py_DECREF(dimension);
    if (keep < 0) return false;
    if (!keep) continue;
    axes->dimension[axes->count] = d;
    axes->extent[axes->count++] = columns->extent[d];
  }
  return true;
}

static bool read_tables(const native_call *call, PyObject *list, native_array *arrays,
                        tally_array *tables) {
  for (int32_t n = 0; n < tally_plan_output_count(call->program->plan); n++) {
    PyObject *array = PyList_GetItem(list, n);
    tally_output output = {0};
    if (!array || !native_array_read(array, &arrays[n])) return false;
    tally_plan_output(call->program->plan, n, &output, NULL);
    tables[n] = (tally_array){arrays[n].data, arrays[n].strides, arrays[n].type,
                              call->columns->memory, .name = output.name};
  }
  return true;
}

PyObject *native_reduce_into(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  native_call call;
  if (!native_call_begin(&call, args, nargs, 2)) return NULL;
  const int32_t count = tally_plan_output_count(call.program->plan);
  native_array *arrays = PyMem_Malloc(count * sizeof *arrays);
  tally_array *tables = PyMem_Malloc(count * sizeof *tables);
  tally_axes axes;
  tally_status status = TALLY_OK;
  if (!arrays || !tables) {
    PyErr_NoMemory();
  } else if (read_axes(call.columns, args[NATIVE_CALL_ARGS], &axes) &&
             read_tables(&call, args[NATIVE_CALL_ARGS + 1], arrays, tables)) {
    PyThreadState *thread = PyEval_SaveThread();
    status = tally_reduce_into(call.lease.context, call.program->plan, call.blocks, call.params,
                               &axes, tables, &call.error);
    PyEval_RestoreThread(thread);
  }
  PyMem_Free(arrays);
  PyMem_Free(tables);
  return native_call_end(&call, status) ? Py_NewRef(Py_None) : NULL;
}
