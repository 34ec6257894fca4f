/* tally._native: the part of the Python package that every call passes through. It takes only what
 * it can use in place, and leaves conversions and their diagnostics to the Python files beside it.
 * _native.pyi documents the functions. The GIL guards all state here.
 *
 * A function that returns bool or a pointer has raised an exception if it returns false or NULL,
 * unless its comment says otherwise. */
#ifndef TALLY_PYTHON_NATIVE_H
#define TALLY_PYTHON_NATIVE_H

#include <Python.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tally.h>

/* The signature of METH_FASTCALL. */
typedef PyObject *native_function(PyObject *module, PyObject *const *args, Py_ssize_t nargs);

/* ---- module.c -------------------------------------------------------------------------------- */

extern PyTypeObject *native_ndarray_type, *native_columns_type, *native_program_type,
    *native_state_type;
extern PyObject *native_asarray, *native_type_error, *native_result_class;

void native_set_error(const tally_error *error);

/* These raise, and return what the caller should: NULL, which is also false. */
static inline PyObject *native_raise(const tally_error *error) {
  native_set_error(error);
  return NULL;
}

static inline PyObject *native_refuse(tally_status status, const char *message) {
  tally_error error = {status};
  snprintf(error.message, sizeof error.message, "%s", message);
  return native_raise(&error);
}

static inline PyObject *native_no_memory(void) {
  PyErr_NoMemory();
  return NULL;
}

bool native_expect(Py_ssize_t nargs, Py_ssize_t expected);
bool native_is(PyObject *object, PyTypeObject *type);
const char *native_string(PyObject *text, const char *what);
PyObject *native_tuple(const int64_t *values, int32_t count);
/* Reads a sequence of at most TALLY_MAX_DIMS integers, and pads it with zeros. */
bool native_read_indices(PyObject *sequence, int64_t indices[TALLY_MAX_DIMS]);
void native_free_object(PyObject *object);

/* ---- columns.c ------------------------------------------------------------------------------- */

/* Stands for NumPy's bool among the types of a schema. Its bytes are read as TALLY_U8. */
enum { NATIVE_BOOL = 127 };

typedef struct native_array {
  char *data;
  tally_type type;
  bool is_bool;
  int32_t ndims;
  int64_t extent[TALLY_MAX_DIMS], strides[TALLY_MAX_DIMS];
} native_array;

/* Describes a NumPy array, for as long as the caller holds it. */
bool native_array_read(PyObject *object, native_array *array);

/* _native.pyi describes the members that Python sees. */
typedef struct native_columns {
  PyObject base;
  PyObject *schema, *shape, *source, *target, *place;
  PyObject *arrays; /* a list that keeps them, whatever another thread does to `source` */
  tally_memory memory;
  int32_t ncolumns;
  int32_t ndims;                  /* 0 for scalars, which Tally sees as one element */
  int64_t extent[TALLY_MAX_DIMS]; /* of all blocks together; -1 where theirs differ */
  char ragged;
  unsigned long long smaller;
  int64_t nblocks;
  tally_block *blocks; /* one allocation with the next two */
  tally_view *views;
  int64_t *strides;
  tally_mesh *mesh; /* of every block, or NULL; its ghosts follow it */
} native_columns;

extern PyType_Spec native_columns_spec;
native_function native_bind;

/* The flat index of a position, or None. */
PyObject *native_flat_index(const native_columns *columns, const tally_position *position);

/* ---- ghosts.c -------------------------------------------------------------------------------- */

native_function native_take_ghosts;

/* ---- contexts.c ------------------------------------------------------------------------------ */

/* A context that one caller has to itself. */
typedef struct native_lease {
  tally_context *context;
  char *target;
  int32_t threads;
  bool on_device;
  tally_wait wait; /* this and `stream` are what the arrays so far ask for */
  void *stream;
} native_lease;

bool native_lease_take(PyObject *target, PyObject *threads, tally_memory memory,
                       native_lease *lease);
void native_lease_return(const native_lease *lease);

/* Makes the context wait for the work that this array's `wait` names, beside that of the arrays
 * given before. If it is given none, it waits for the whole GPU. This raises nothing. */
void native_lease_await(native_lease *lease, PyObject *array);

native_function native_describe, native_idle_contexts, native_before_fork, native_after_fork;

/* ---- programs.c ------------------------------------------------------------------------------ */

typedef struct native_program {
  PyObject base;
  PyObject *names, *kinds, *keys, *optional;
  PyObject *schema; /* holds the names in `columns` */
  tally_plan *plan;
  tally_column *columns;
  int32_t ncolumns, ndims, nparams, nstages, nkeyed;
  /* Left by the last call for the next, which takes them away while it runs. */
  tally_blocks *spare_blocks[2]; /* by tally_memory */
  tally_result *spare_result;
} native_program;

extern PyType_Spec native_program_spec;
native_function native_compile, native_preset;

/* ---- arrays.c -------------------------------------------------------------------------------- */

/* What the value of an array parameter refers to. `object` is borrowed from the call's values. */
typedef struct native_array_param {
  PyObject *object;
  native_array array;
  tally_array_param param;
} native_array_param;

bool native_array_value(PyObject *bound, native_array_param *held, tally_value *value);
native_function native_array_type;

/* ---- calls.c --------------------------------------------------------------------------------- */

/* What a call of a plan needs, from its first arguments: program, columns, values and threads. */
enum { NATIVE_CALL_ARGS = 4 };

typedef struct native_call {
  native_program *program;
  const native_columns *columns;
  native_lease lease;
  tally_blocks *blocks;
  tally_value *params;
  native_array_param *arrays; /* per parameter, or NULL if none is an array */
  tally_error error;
} native_call;

/* `extra` is the number of arguments that follow those. A call that has begun must be ended. */
bool native_call_begin(native_call *call, PyObject *const *args, Py_ssize_t nargs, int extra);
bool native_call_end(native_call *call, tally_status status);

/* Puts other columns of the same schema and memory into the call's blocks. */
bool native_call_refill(native_call *call, PyObject *columns);

/* The part of those that needs only the call's `program`. */
bool native_take_params(native_call *call, PyObject *values);
void native_free_params(native_call *call);

bool native_value(PyObject *number, tally_value *value);

/* ---- states.c -------------------------------------------------------------------------------- */

typedef struct native_state {
  PyObject base;
  native_program *program;
  tally_result *result;
} native_state;

extern PyType_Spec native_state_spec;
native_function native_new_state, native_add, native_merge, native_is_staged, native_pack,
    native_unpack;
native_function native_read_value, native_read_table, native_read_positions;

/* ---- tables.c, outline.c and chunks.c -------------------------------------------------------- */

PyObject *native_keys_of(const tally_plan *plan, const char *name);
native_function native_plan_edges, native_state_edges, native_outline;
native_function native_reduce_chunks, native_merge_words, native_move;

/* ---- The operations, and device memory ------------------------------------------------------- */

/* An output that is no table. `columns` number a position. */
PyObject *native_single_value(const native_program *program, tally_result *result, int32_t number,
                              const native_columns *columns);

native_function native_reduce, native_reduce_into;
native_function native_map, native_scan, native_find_all, native_find_first;
native_function native_hausdorff;
native_function native_allocate, native_copy, native_locate, native_wait, native_read_tensor,
    native_label_tensor;

#endif
