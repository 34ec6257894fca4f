/* A compiled plan, with what Python needs to know of its outputs. */
#include "native.h"

#include <stddef.h>
#include <structmember.h>

/* In `kinds`, after those of tally_kind. */
enum { UNSIGNED_KIND = TALLY_POSITION + 1 };

static bool read_schema(native_program *self) {
  PyObject *names = NULL;
  PyObject *types = NULL;
  if (!PyArg_ParseTuple(self->schema, "O!Si", &PyTuple_Type, &names, &types, &self->ndims))
    return false;
  self->ncolumns = (int32_t)PyBytes_Size(types);
  self->columns = PyMem_Calloc(self->ncolumns, sizeof *self->columns);
  if (!self->columns) return native_no_memory();
  for (int32_t c = 0; c < self->ncolumns; c++) {
    PyObject *name = PyTuple_GetItem(names, c);
    const char code = PyBytes_AsString(types)[c];
    self->columns[c].type = code == NATIVE_BOOL ? TALLY_U8 : (tally_type)code;
    self->columns[c].name = name ? native_string(name, "the name of a column") : NULL;
    if (!self->columns[c].name) return false;
  }
  return true;
}

static bool read_params(PyObject *names, PyObject *types, tally_param *params) {
  for (Py_ssize_t p = 0; p < PyTuple_Size(names); p++) {
    PyObject *type = PyTuple_GetItem(types, p);
    if (!type) return false;
    params[p].type = PyLong_Check(type)                  ? (tally_type)PyLong_AsLong(type)
                     : type == (PyObject *)&PyFloat_Type ? TALLY_F64
                     : type == (PyObject *)&PyLong_Type  ? TALLY_I64
                                                         : TALLY_U64;
    params[p].name = native_string(PyTuple_GetItem(names, p), "the name of a parameter");
    if (!params[p].name) return false;
  }
  return true;
}

static bool read_outputs(PyObject *names, const char **outputs) {
  for (Py_ssize_t n = 0; n < PyTuple_Size(names); n++) {
    outputs[n] = native_string(PyTuple_GetItem(names, n), "the name of an output");
    if (!outputs[n]) return false;
  }
  return true;
}

static bool create_plan(native_program *self, const char *text, const tally_param *params,
                        const tally_plan_options *options) {
  const tally_schema schema = {.columns = self->columns,
                               .ncolumns = self->ncolumns,
                               .ndims = self->ndims,
                               .params = params,
                               .nparams = self->nparams};
  tally_error error;
  PyThreadState *thread = PyEval_SaveThread();
  const tally_status status = tally_plan_create(&schema, text, options, &self->plan, &error);
  PyEval_RestoreThread(thread);
  return status == TALLY_OK || native_raise(&error);
}

static bool describe_outputs(native_program *self, bool elementwise) {
  const int32_t count = tally_plan_output_count(self->plan);
  tally_error error;
  self->nstages = tally_plan_stages(self->plan);
  self->keys = PyTuple_New(elementwise ? 0 : count);
  self->names = PyTuple_New(count);
  self->kinds = PyBytes_FromStringAndSize(NULL, count);
  self->optional = PyList_New(0);
  if (!self->keys || !self->names || !self->kinds || !self->optional) return false;
  for (int32_t n = 0; n < count; n++) {
    tally_output output;
    if (tally_plan_output(self->plan, n, &output, &error)) return native_raise(&error);
    PyObject *name = PyUnicode_FromString(output.name);
    if (!name || PyTuple_SetItem(self->names, n, name)) return false;
    if (output.optional && PyList_Append(self->optional, name)) return false;
    PyBytes_AsString(self->kinds)[n] = (char)(output.is_unsigned ? UNSIGNED_KIND : output.kind);
    if (elementwise) continue;
    PyObject *keys = native_keys_of(self->plan, output.name);
    if (!keys || PyTuple_SetItem(self->keys, n, keys)) return false;
    self->nkeyed += PyTuple_Size(keys) > 0;
  }
  return true;
}

PyObject *native_compile(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  enum { TEXT, SCHEMA, NAMES, TYPES, OUTPUTS, EXACT, DROP_KEYS, ELEMENTWISE, NARGS };
  const char *text = native_expect(nargs, NARGS) ? native_string(args[TEXT], "the plan") : NULL;
  if (!text || PyTuple_Size(args[NAMES]) < 0 || PyTuple_Size(args[OUTPUTS]) < 0) return NULL;
  native_program *self = (native_program *)PyType_GenericAlloc(native_program_type, 0);
  if (!self) return NULL;
  self->schema = Py_NewRef(args[SCHEMA]);
  self->nparams = (int32_t)PyTuple_Size(args[NAMES]);

  tally_param *params = PyMem_Calloc(PyTuple_Size(args[NAMES]), sizeof *params);
  const char **outputs = PyMem_Calloc(PyTuple_Size(args[OUTPUTS]), sizeof *outputs);
  const tally_plan_options options = {.outputs = outputs,
                                      .noutputs = (int32_t)PyTuple_Size(args[OUTPUTS]),
                                      .exact = PyObject_IsTrue(args[EXACT]) > 0,
                                      .drop_keys = PyObject_IsTrue(args[DROP_KEYS]) > 0,
                                      .elementwise = args[ELEMENTWISE] == Py_True};
  if (!params || !outputs) PyErr_NoMemory();
  const bool made =
      params && outputs && !PyErr_Occurred() && read_schema(self) &&
      read_params(args[NAMES], args[TYPES], params) && read_outputs(args[OUTPUTS], outputs) &&
      create_plan(self, text, params, &options) && describe_outputs(self, options.elementwise);
  PyMem_Free(params);
  PyMem_Free(outputs);
  if (!made) Py_CLEAR(self);
  return (PyObject *)self;
}

PyObject *native_preset(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  const char *name = native_expect(nargs, 1) ? native_string(args[0], "a preset's name") : NULL;
  if (!name) return NULL;
  const char *text = NULL;
  tally_error error;
  return tally_preset(name, &text, &error) ? native_raise(&error) : PyUnicode_FromString(text);
}

static void destroy(PyObject *object) {
  native_program *self = (native_program *)object;
  tally_result_destroy(self->spare_result);
  tally_blocks_destroy(self->spare_blocks[TALLY_HOST]);
  tally_blocks_destroy(self->spare_blocks[TALLY_DEVICE]);
  tally_plan_destroy(self->plan);
  PyMem_Free(self->columns);
  Py_XDECREF(self->names);
  Py_XDECREF(self->kinds);
  Py_XDECREF(self->keys);
  Py_XDECREF(self->optional);
  Py_XDECREF(self->schema);
  native_free_object(object);
}

static PyMemberDef members[] = {
    {"names", T_OBJECT_EX, offsetof(native_program, names), READONLY},
    {"kinds", T_OBJECT_EX, offsetof(native_program, kinds), READONLY},
    {"keys", T_OBJECT_EX, offsetof(native_program, keys), READONLY},
    {"nkeyed", T_INT, offsetof(native_program, nkeyed), READONLY},
    {"stages", T_INT, offsetof(native_program, nstages), READONLY},
    {"optional", T_OBJECT_EX, offsetof(native_program, optional), READONLY},
    {NULL}};
static PyType_Slot slots[] = {{Py_tp_dealloc, destroy}, {Py_tp_members, members}, {0}};
PyType_Spec native_program_spec = {"tally._native.Program", sizeof(native_program), 0,
                                   Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
