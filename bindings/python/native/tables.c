/* The keys of each output's table, and the edges of their bins. */
#include "native.h"

PyObject *native_keys_of(const tally_plan *plan, const char *name) {
  tally_table_info info;
  tally_error error;
  if (tally_plan_table(plan, NULL, name, &info, &error)) return native_raise(&error);
  PyObject *keys = PyTuple_New(info.shape.ndims);
  for (int32_t d = 0; keys && d < info.shape.ndims; d++) {
    PyObject *key = Py_BuildValue("sLN", info.dimension[d].name, (long long)info.shape.extent[d],
                                  PyBool_FromLong(info.dimension[d].edge_rows > 0));
    if (!key || PyTuple_SetItem(keys, d, key)) Py_CLEAR(keys);
  }
  return keys;
}

/* Room for all the rows of edges of one dimension. */
static PyObject *new_edges(const tally_table_info *info, long dimension, int64_t *count) {
  if (PyErr_Occurred()) return NULL;
  if (dimension < 0 || dimension >= info->shape.ndims)
    return native_refuse(TALLY_ERROR_ARGUMENT, "the table has no such dimension");
  *count = info->dimension[dimension].edge_rows * (info->shape.extent[dimension] + 1);
  return PyBytes_FromStringAndSize(NULL, *count * (int64_t)sizeof(double));
}

static double *doubles_of(PyObject *bytes) { return (double *)PyBytes_AsString(bytes); }

PyObject *native_plan_edges(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  enum { PROGRAM, VALUES, NAME, KEY, NARGS };
  if (!native_expect(nargs, NARGS) || !native_is(args[PROGRAM], native_program_type)) return NULL;
  const char *name = native_string(args[NAME], "the name of an output");
  if (!name) return NULL;
  native_call call = {(native_program *)args[PROGRAM]};
  const tally_plan *plan = call.program->plan;
  tally_table_info info;
  if (tally_plan_table(plan, NULL, name, &info, &call.error)) return native_raise(&call.error);
  const long key = PyLong_AsLong(args[KEY]);
  int64_t count = 0;
  PyObject *edges = new_edges(&info, key, &count);
  if (edges && native_take_params(&call, args[VALUES]) &&
      tally_plan_edges(plan, call.params, name, (int32_t)key, doubles_of(edges), count,
                       &call.error))
    native_set_error(&call.error);
  native_free_params(&call);
  if (PyErr_Occurred()) Py_CLEAR(edges);
  return edges;
}

PyObject *native_state_edges(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  enum { STATE, NAME, DIMENSION, NARGS };
  if (!native_expect(nargs, NARGS) || !native_is(args[STATE], native_state_type)) return NULL;
  const char *name = native_string(args[NAME], "the name of an output");
  if (!name) return NULL;
  tally_result *result = ((native_state *)args[STATE])->result;
  tally_table_info info;
  tally_error error;
  if (tally_result_table(result, name, &info, &error)) return native_raise(&error);
  const long dimension = PyLong_AsLong(args[DIMENSION]);
  int64_t count = 0;
  PyObject *edges = new_edges(&info, dimension, &count);
  if (!edges ||
      !tally_result_edges(result, name, (int32_t)dimension, doubles_of(edges), count, &error))
    return edges;
  Py_DECREF(edges);
  return native_raise(&error);
}
