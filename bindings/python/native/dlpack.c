/* The capsules of DLPack, whose layout is fixed within its major version 1. */
#include "native.h"

typedef struct tensor {
  void *data;
  int32_t device_type, device_id, ndims;
  uint8_t code, bits;
  uint16_t lanes;
  const int64_t *shape, *strides; /* in elements; no strides means packed */
  uint64_t byte_offset;
} tensor;

typedef struct versioned_tensor {
  uint32_t major, minor;
  void *manager, *deleter;
  uint64_t flags;
  tensor tensor;
} versioned_tensor;

enum { FLAG_READ_ONLY = 1 };

/* The capsule is not marked as consumed. The caller holds it for as long as it uses the memory, and
 * the producer's own destructor then releases the tensor. */
PyObject *native_read_tensor(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  if (!native_expect(nargs, 1)) return NULL;
  const versioned_tensor *versioned = PyCapsule_IsValid(args[0], "dltensor_versioned")
                                          ? PyCapsule_GetPointer(args[0], "dltensor_versioned")
                                          : NULL;
  if (versioned && versioned->major != 1)
    return native_refuse(TALLY_ERROR_ARGUMENT, "an array has a major version of DLPack beyond 1");
  const tensor *t = versioned ? &versioned->tensor : PyCapsule_GetPointer(args[0], "dltensor");
  if (!t) return NULL;
  const unsigned long long address = (uintptr_t)t->data + t->byte_offset;
  return Py_BuildValue("K(iii)NNN", address, t->code, t->bits, t->lanes,
                       native_tuple(t->shape, t->ndims),
                       t->strides ? native_tuple(t->strides, t->ndims) : Py_NewRef(Py_None),
                       PyBool_FromLong(versioned && versioned->flags & FLAG_READ_ONLY));
}

PyObject *native_label_tensor(PyObject *Py_UNUSED(module), PyObject *const *args,
                              Py_ssize_t nargs) {
  tensor *t = native_expect(nargs, 2) ? PyCapsule_GetPointer(args[0], "dltensor") : NULL;
  if (!t || !PyArg_ParseTuple(args[1], "ii", &t->device_type, &t->device_id)) return NULL;
  return Py_NewRef(args[0]);
}
