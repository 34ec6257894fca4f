/* A text's syntax tree, as the tuples of _syntax.Item. */
#include "native.h"

#include <tally/outline.h>

static int append_item(void *list, const tally_outline_item *item) {
  int64_t operands[TALLY_MAX_DIMS];
  for (int32_t n = 0; n < item->noperands; n++) operands[n] = item->operands[n];
  PyObject *tuple = Py_BuildValue(
      "iNiiiNiii", (int)item->kind, PyUnicode_DecodeUTF8(item->text, item->length, "replace"),
      item->line, item->column, item->enclosed, native_tuple(operands, item->noperands),
      item->filter, item->group, item->opens);
  const bool failed = !tuple || PyList_Append(list, tuple);
  Py_XDECREF(tuple);
  return failed;
}

PyObject *native_outline(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  const char *text = native_expect(nargs, 1) ? native_string(args[0], "the plan") : NULL;
  PyObject *list = text ? PyList_New(0) : NULL;
  tally_error error;
  if (!list || !tally_outline(text, append_item, list, &error)) return list;
  Py_DECREF(list);
  return PyErr_Occurred() ? NULL : native_raise(&error);
}
