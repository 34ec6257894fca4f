#include "native.h"

PyTypeObject *native_ndarray_type, *native_columns_type, *native_program_type, *native_state_type;
PyObject *native_asarray, *native_type_error, *native_result_class;
static PyObject *make_error;

void native_set_error(const tally_error *error) {
  /* A message that quotes the plan may be cut inside a character. */
  PyObject *message =
      PyUnicode_DecodeUTF8(error->message, (Py_ssize_t)strlen(error->message), "replace");
  PyObject *exception = PyObject_CallFunction(make_error, "iNii", (int)error->status, message,
                                              error->line, error->column);
  if (exception) PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
  Py_XDECREF(exception);
}

bool native_expect(Py_ssize_t nargs, Py_ssize_t expected) {
  if (nargs != expected) PyErr_Format(PyExc_TypeError, "expected %zd arguments", expected);
  return nargs == expected;
}

bool native_is(PyObject *object, PyTypeObject *type) {
  if (!Py_IS_TYPE(object, type)) PyErr_Format(PyExc_TypeError, "expected a %R", type);
  return Py_IS_TYPE(object, type);
}

const char *native_string(PyObject *text, const char *what) {
  if (!PyUnicode_Check(text)) {
    PyErr_Format(native_type_error, "%s must be a str, not %R", what, Py_TYPE(text));
    return NULL;
  }
  Py_ssize_t length = 0;
  const char *string = PyUnicode_AsUTF8AndSize(text, &length);
  if (!string || strlen(string) == (size_t)length) return string;
  tally_error error = {TALLY_ERROR_ARGUMENT};
  snprintf(error.message, sizeof error.message, "%s has a null character", what);
  native_raise(&error);
  return NULL;
}

PyObject *native_tuple(const int64_t *values, int32_t count) {
  PyObject *tuple = PyTuple_New(count);
  for (int32_t n = 0; tuple && n < count; n++) {
    PyObject *value = PyLong_FromLongLong(values[n]);
    if (!value || PyTuple_SetItem(tuple, n, value)) Py_CLEAR(tuple);
  }
  return tuple;
}

bool native_read_indices(PyObject *sequence, int64_t indices[TALLY_MAX_DIMS]) {
  const Py_ssize_t count = PySequence_Size(sequence);
  for (int d = 0; d < TALLY_MAX_DIMS && !PyErr_Occurred(); d++) {
    PyObject *index = d < count ? PySequence_GetItem(sequence, d) : NULL;
    indices[d] = index ? PyLong_AsLongLong(index) : 0;
    Py_XDECREF(index);
  }
  if (count > TALLY_MAX_DIMS) PyErr_SetString(PyExc_ValueError, "too many dimensions");
  return !PyErr_Occurred();
}

void native_free_object(PyObject *object) {
  PyObject *type = (PyObject *)Py_TYPE(object);
  PyObject_Free(object);
  Py_DECREF(type);
}

#define FUNCTION(name) {#name, (PyCFunction)(void (*)(void))native_##name, METH_FASTCALL}

static PyMethodDef functions[] = {FUNCTION(bind),
                                  FUNCTION(compile),
                                  FUNCTION(preset),
                                  FUNCTION(reduce),
                                  FUNCTION(reduce_into),
                                  FUNCTION(map),
                                  FUNCTION(scan),
                                  FUNCTION(find_all),
                                  FUNCTION(find_first),
                                  FUNCTION(hausdorff),
                                  FUNCTION(describe),
                                  FUNCTION(locate),
                                  FUNCTION(wait),
                                  FUNCTION(idle_contexts),
                                  FUNCTION(before_fork),
                                  FUNCTION(after_fork),
                                  FUNCTION(allocate),
                                  FUNCTION(copy),
                                  FUNCTION(read_tensor),
                                  FUNCTION(label_tensor),
                                  FUNCTION(take_ghosts),
                                  FUNCTION(array_type),
                                  {NULL}};

static PyMethodDef functions_of_plans_and_states[] = {
    FUNCTION(outline),     FUNCTION(plan_edges), FUNCTION(state_edges),    FUNCTION(new_state),
    FUNCTION(add),         FUNCTION(merge),      FUNCTION(pack),           FUNCTION(unpack),
    FUNCTION(read_value),  FUNCTION(read_table), FUNCTION(read_positions), FUNCTION(reduce_chunks),
    FUNCTION(merge_words), FUNCTION(move),       FUNCTION(is_staged),      {NULL}};

static bool import(const char *module_name, const char *name, PyObject **object) {
  PyObject *module = PyImport_ImportModule(module_name);
  *object = module ? PyObject_GetAttrString(module, name) : NULL;
  Py_XDECREF(module);
  return *object != NULL;
}

static bool add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type) {
  *type = (PyTypeObject *)PyType_FromSpec(spec);
  return *type && PyModule_AddType(module, *type) == 0;
}

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): Python fixes the name
PyMODINIT_FUNC PyInit__native(void) {
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "tally._native", NULL, -1, functions};
  PyObject *ndarray = NULL;
  if (!import("numpy", "ndarray", &ndarray) || !import("numpy", "asarray", &native_asarray) ||
      !import("tally._errors", "ArgumentTypeError", &native_type_error) ||
      !import("tally._results", "Result", &native_result_class) ||
      !import("tally._errors", "from_status", &make_error))
    return NULL;
  native_ndarray_type = (PyTypeObject *)ndarray;
  PyObject *module = PyModule_Create(&definition);
  if (module && (!add_type(module, &native_columns_spec, &native_columns_type) ||
                 !add_type(module, &native_program_spec, &native_program_type) ||
                 !add_type(module, &native_state_spec, &native_state_type) ||
                 PyModule_AddFunctions(module, functions_of_plans_and_states) ||
                 PyModule_AddStringConstant(module, "version", tally_version()) ||
                 PyModule_AddIntConstant(module, "MAX_DIMS", TALLY_MAX_DIMS) ||
                 PyModule_AddIntConstant(module, "MAX_COLUMNS", TALLY_MAX_COLUMNS) ||
                 PyModule_AddIntConstant(module, "BOOL", NATIVE_BOOL)))
    Py_CLEAR(module);
  return module;
}
