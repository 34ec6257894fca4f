/* From dicts of NumPy arrays to blocks: broadcasting, and laying blocks end to end. */
#include "native.h"

#include <stddef.h>
#include <structmember.h>

static bool read_format(const char *format, Py_ssize_t size, tally_type *type) {
  static const tally_type signed_types[] = {TALLY_I8, TALLY_I16, TALLY_I32, TALLY_I64};
  static const tally_type unsigned_types[] = {TALLY_U8, TALLY_U16, TALLY_U32, TALLY_U64};
  if (*format == '@' || *format == '=' || *format == (PY_LITTLE_ENDIAN ? '<' : '>')) format++;
  if (!format[0] || format[1] || size < 1 || size > 8) return false;
  const int width = __builtin_ctz((unsigned)size);
  if (*format == 'd' || *format == 'f')
    *type = *format == 'd' ? TALLY_F64 : TALLY_F32;
  else if (strchr("lqihb", *format))
    *type = signed_types[width];
  else if (strchr("LQIHB?", *format))
    *type = unsigned_types[width];
  else
    return false;
  return true;
}

bool native_array_read(PyObject *object, native_array *array) {
  Py_buffer buffer;
  if (PyObject_GetBuffer(object, &buffer, PyBUF_RECORDS_RO)) return false;
  const bool usable =
      buffer.ndim <= TALLY_MAX_DIMS && read_format(buffer.format, buffer.itemsize, &array->type);
  array->is_bool = usable && array->type == TALLY_U8 && strchr(buffer.format, '?');
  array->data = buffer.buf;
  array->ndims = buffer.ndim;
  array->strides[0] = 0; /* a scalar is one element in one dimension */
  for (int d = 0; usable && d < buffer.ndim; d++) {
    array->extent[d] = buffer.shape[d];
    array->strides[d] = buffer.strides[d];
  }
  PyBuffer_Release(&buffer);
  if (!usable) PyErr_SetString(PyExc_TypeError, "Tally cannot use this array in place");
  return usable;
}

/* One block as it is read. The functions that fill it return false, with or without an exception,
 * for whatever Python has to convert or diagnose. */
typedef struct reading {
  PyObject *names, *types;
  native_array *arrays;
  bool converted, listed;
  int32_t ndims;
  int64_t extent[TALLY_MAX_DIMS];
} reading;

static bool read_column(native_columns *self, PyObject *value, bool converted, native_array *read) {
  const bool scalar = PyFloat_Check(value) || PyLong_Check(value);
  /* A subclass may mean something else by its bytes, as a masked array does. */
  if (!scalar && !converted && !Py_IS_TYPE(value, native_ndarray_type)) return false;
  PyObject *array =
      scalar ? PyObject_CallFunctionObjArgs(native_asarray, value, NULL) : Py_NewRef(value);
  const bool done = array && !PyList_Append(self->arrays, array) && native_array_read(array, read);
  Py_XDECREF(array);
  return done;
}

static bool read_arrays(native_columns *self, PyObject *block, reading *r) {
  if (!PyDict_CheckExact(block) || PyDict_Size(block) != self->ncolumns) return false;
  r->ndims = 0;
  for (int32_t c = 0; c < self->ncolumns; c++) {
    PyObject *name = PyTuple_GetItem(r->names, c);
    PyObject *value = PyUnicode_CheckExact(name) ? PyDict_GetItemWithError(block, name) : NULL;
    if (!value || !read_column(self, value, r->converted, &r->arrays[c])) return false;
    if (r->arrays[c].ndims > r->ndims) r->ndims = r->arrays[c].ndims;
  }
  return r->ndims > 0 || !r->listed;
}

static bool broadcast(int32_t ncolumns, reading *r) {
  for (int d = 0; d < TALLY_MAX_DIMS; d++) r->extent[d] = 1;
  for (const native_array *array = r->arrays; array < r->arrays + ncolumns; array++) {
    int64_t *extent = r->extent + r->ndims - array->ndims;
    for (int d = 0; d < array->ndims; d++) {
      if (extent[d] == 1) extent[d] = array->extent[d];
      if (array->extent[d] != 1 && array->extent[d] != extent[d]) return false;
    }
  }
  return true;
}

static int32_t block_ndims(const native_columns *self) { return self->ndims ? self->ndims : 1; }

static char type_code(const native_array *array) {
  return (char)(array->is_bool ? NATIVE_BOOL : array->type);
}

/* The first block fixes the types and the number of dimensions. */
static bool adopt(native_columns *self, reading *r) {
  self->ndims = r->ndims;
  memcpy(self->extent + 1, r->extent + 1, sizeof self->extent - sizeof *self->extent);
  const size_t column_bytes = sizeof(tally_view) + block_ndims(self) * sizeof(int64_t);
  self->blocks = PyMem_Calloc(self->nblocks, sizeof(tally_block) + self->ncolumns * column_bytes);
  if (!self->blocks) return native_no_memory();
  self->views = (tally_view *)(self->blocks + self->nblocks);
  self->strides = (int64_t *)(self->views + self->nblocks * self->ncolumns);
  r->types = PyBytes_FromStringAndSize(NULL, self->ncolumns);
  if (!r->types) return false;
  char *types = PyBytes_AsString(r->types);
  for (int32_t c = 0; c < self->ncolumns; c++) types[c] = type_code(&r->arrays[c]);
  return true;
}

static bool spans(const native_array *array, const reading *r) {
  bool same = array->ndims == r->ndims;
  for (int d = 0; same && d < r->ndims; d++) same = array->extent[d] == r->extent[d];
  return same;
}

static bool append(native_columns *self, int64_t number, const reading *r) {
  if (r->ndims != self->ndims) return false;
  for (int d = 1; d < self->ndims; d++) {
    if (self->extent[d] == r->extent[d]) continue;
    self->extent[d] = -1;
    self->ragged = true;
  }
  const char *types = PyBytes_AsString(r->types);
  tally_view *views = self->views + number * self->ncolumns;
  int64_t *strides = self->strides + number * self->ncolumns * block_ndims(self);
  for (int32_t c = 0; c < self->ncolumns; c++, strides += block_ndims(self)) {
    const native_array *array = &r->arrays[c];
    if (types[c] != type_code(array)) return false;
    if (!spans(array, r)) self->smaller |= 1ULL << c % 64;
    for (int d = 0; d < array->ndims; d++)
      strides[r->ndims - array->ndims + d] = array->extent[d] == 1 ? 0 : array->strides[d];
    views[c] = (tally_view){array->data, strides};
  }
  tally_block *block = &self->blocks[number];
  memcpy(block->extent, r->extent, sizeof block->extent);
  block->origin[0] = self->extent[0];
  block->id = number;
  block->views = views;
  return !__builtin_add_overflow(self->extent[0], r->extent[0], &self->extent[0]);
}

static bool read_blocks(native_columns *self, reading *r) {
  self->nblocks = r->listed ? PyList_Size(self->source) : 1;
  PyObject *first = r->listed ? PyList_GetItem(self->source, 0) : self->source;
  if (!first || !PyDict_CheckExact(first) || PyDict_Size(first) > INT32_MAX) return false;
  r->names = PySequence_Tuple(first);
  self->arrays = PyList_New(0);
  if (!r->names || !self->arrays) return false;
  self->ncolumns = (int32_t)PyTuple_Size(r->names);
  r->arrays = PyMem_Malloc(self->ncolumns * sizeof *r->arrays);
  if (!r->arrays) return native_no_memory();
  for (int64_t b = 0; b < self->nblocks; b++) {
    PyObject *block = r->listed ? PyList_GetItem(self->source, b) : self->source;
    Py_XINCREF(block); /* converting a scalar may run code that changes the list */
    const bool read = block && read_arrays(self, block, r);
    Py_XDECREF(block);
    if (!read || !broadcast(self->ncolumns, r) || (b == 0 && !adopt(self, r)) ||
        !append(self, b, r))
      return false;
  }
  PyObject *ndims = PyLong_FromLong(block_ndims(self)); /* small, so it cannot fail */
  self->schema = PyTuple_Pack(3, r->names, r->types, ndims);
  Py_DECREF(ndims);
  self->shape = native_tuple(self->extent, self->ndims);
  return self->schema && self->shape;
}

PyObject *native_bind(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  if (nargs != 2 && !native_expect(nargs, 3)) return NULL;
  native_columns *self = (native_columns *)PyType_GenericAlloc(native_columns_type, 0);
  if (!self) return NULL;
  self->source = Py_NewRef(args[0]);
  self->target = Py_NewRef(args[1]);
  self->place = Py_NewRef(nargs == 3 ? args[2] : Py_None);
  self->memory = self->place == Py_None ? TALLY_HOST : TALLY_DEVICE;

  reading r = {.converted = nargs == 3, .listed = PyList_CheckExact(self->source)};
  const bool bound = read_blocks(self, &r);
  Py_XDECREF(r.names);
  Py_XDECREF(r.types);
  PyMem_Free(r.arrays);
  if (bound) return (PyObject *)self;
  Py_DECREF((PyObject *)self);
  if (PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_MemoryError)) return NULL;
  PyErr_Clear();
  return Py_NewRef(Py_None);
}

PyObject *native_flat_index(const native_columns *columns, const tally_position *position) {
  if (!position->found) return Py_NewRef(Py_None);
  int64_t flat = 0;
  for (int d = 0; d < columns->ndims; d++) flat = flat * columns->extent[d] + position->index[d];
  return PyLong_FromLongLong(flat);
}

static void destroy(PyObject *object) {
  native_columns *self = (native_columns *)object;
  PyObject *held[] = {self->schema, self->shape, self->source,
                      self->target, self->place, self->arrays};
  for (size_t n = 0; n < sizeof held / sizeof(PyObject *); n++) Py_XDECREF(held[n]);
  PyMem_Free(self->blocks);
  PyMem_Free(self->mesh);
  native_free_object(object);
}

static PyMemberDef members[] = {
    {"schema", T_OBJECT_EX, offsetof(native_columns, schema), READONLY},
    {"shape", T_OBJECT_EX, offsetof(native_columns, shape), READONLY},
    {"source", T_OBJECT_EX, offsetof(native_columns, source), READONLY},
    {"arrays", T_OBJECT_EX, offsetof(native_columns, arrays), READONLY},
    {"target", T_OBJECT_EX, offsetof(native_columns, target), READONLY},
    {"place", T_OBJECT_EX, offsetof(native_columns, place), READONLY},
    {"ragged", T_BOOL, offsetof(native_columns, ragged), READONLY},
    {"smaller", T_ULONGLONG, offsetof(native_columns, smaller), READONLY},
    {NULL}};
static PyType_Slot slots[] = {{Py_tp_dealloc, destroy}, {Py_tp_members, members}, {0}};
PyType_Spec native_columns_spec = {"tally._native.Columns", sizeof(native_columns), 0,
                                   Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
