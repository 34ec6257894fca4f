/* Parameters that are arrays. Their values are the tuples of _arrays.Bound. */
#include "native.h"

static tally_type type_of(const native_array *array) {
  return (tally_type)(array->type + array->ndims * TALLY_ARRAY_1D);
}

PyObject *native_array_type(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  native_array array;
  if (!native_expect(nargs, 1) || !native_array_read(args[0], &array)) return NULL;
  return PyLong_FromLong(type_of(&array));
}

bool native_array_value(PyObject *bound, native_array_param *held, tally_value *value) {
  PyObject *origin = NULL;
  int on_device = 0;
  native_array *array = &held->array;
  if (!PyArg_ParseTuple(bound, "OO!p", &held->object, &PyTuple_Type, &origin, &on_device) ||
      !native_array_read(held->object, array))
    return false;
  held->param = (tally_array_param){.data = array->data,
                                    .strides = array->strides,
                                    .memory = on_device ? TALLY_DEVICE : TALLY_HOST,
                                    .type = type_of(array)};
  for (int d = 0; d < array->ndims && d < TALLY_MAX_ARRAY_DIMS; d++) {
    PyObject *index = PyTuple_GetItem(origin, d);
    if (!index) return false;
    held->param.origin[d] = PyLong_AsLongLong(index);
    held->param.extent[d] = array->extent[d];
  }
  *value = tally_value_of_array(&held->param);
  return !PyErr_Occurred();
}
