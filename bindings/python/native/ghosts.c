/* Makes the border of each block its ghost cells. */
#include "native.h"

static bool read_widths(PyObject *widths, int32_t ndims, tally_ghosts *ghosts) {
  for (int d = 0; d < ndims; d++) {
    PyObject *item = PyTuple_GetItem(widths, d);
    const long width = item ? PyLong_AsLong(item) : -1;
    if (PyErr_Occurred()) return false;
    if (width < 0 || width > TALLY_MAX_REACH) {
      tally_error error = {TALLY_ERROR_ARGUMENT};
      snprintf(error.message, sizeof error.message, "`ghost` must be from 0 to %d",
               TALLY_MAX_REACH);
      return native_raise(&error);
    }
    ghosts->below[d] = ghosts->above[d] = (int32_t)width;
  }
  return true;
}

static bool shrink(native_columns *self, int64_t number, const tally_ghosts *ghosts) {
  tally_block *block = &self->blocks[number];
  tally_view *views = self->views + number * self->ncolumns;
  for (int d = 0; d < self->ndims; d++) {
    const int64_t width = ghosts->below[d];
    if (block->extent[d] < 2 * width) {
      tally_error error = {TALLY_ERROR_ARGUMENT};
      snprintf(error.message, sizeof error.message,
               "`ghost` takes %lld elements off each end of dimension %d, and block %lld has %lld",
               (long long)width, d, (long long)number, (long long)block->extent[d]);
      return native_raise(&error);
    }
    block->extent[d] -= 2 * width;
    for (int32_t c = 0; c < self->ncolumns; c++)
      views[c].data = (const char *)views[c].data + width * views[c].strides[d];
  }
  block->origin[0] -= 2 * number * ghosts->below[0];
  block->mesh = self->mesh;
  return true;
}

PyObject *native_take_ghosts(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  if (!native_expect(nargs, 2)) return NULL;
  native_columns *self = (native_columns *)args[0];
  if (!Py_IS_TYPE(args[0], native_columns_type) || self->mesh) {
    PyErr_SetString(PyExc_TypeError, "expected columns that have no ghost cells yet");
    return NULL;
  }
  tally_ghosts widths = {0};
  if (!read_widths(args[1], self->ndims, &widths)) return NULL;
  self->mesh = PyMem_Calloc(1, sizeof(tally_mesh) + self->ncolumns * sizeof widths);
  if (!self->mesh) return native_no_memory();
  tally_ghosts *ghosts = (tally_ghosts *)(self->mesh + 1);
  for (int32_t c = 0; c < self->ncolumns; c++) ghosts[c] = widths;
  self->mesh->ghosts = ghosts;

  for (int64_t b = 0; b < self->nblocks; b++)
    if (!shrink(self, b, &widths)) return NULL;
  for (int d = 0; d < self->ndims; d++)
    if (self->extent[d] >= 0) self->extent[d] -= 2 * (d ? 1 : self->nblocks) * widths.below[d];
  PyObject *shape = native_tuple(self->extent, self->ndims);
  if (!shape) return NULL;
  Py_DECREF(self->shape);
  self->shape = shape;
  return Py_NewRef(Py_None);
}
