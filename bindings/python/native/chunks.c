/* Runs a plan over chunks that Python reads, and lets Python merge each pass with other processes.
 */
#include "native.h"

#include <tally/exchange.h>

typedef struct chunked {
  native_call call;
  PyObject *read, *merge;
  PyObject *chunk; /* the Columns in the call's blocks */
  PyThreadState *thread;
} chunked;

/* A Python exception stays set, and is raised in place of the call's error. */
static tally_status read_chunk(void *user, int64_t number, const tally_blocks **blocks,
                               tally_error *error) {
  chunked *c = user;
  PyEval_RestoreThread(c->thread);
  Py_CLEAR(c->chunk);
  c->chunk = PyObject_CallFunction(c->read, "L", (long long)number);
  if (c->chunk && c->chunk != Py_None && native_call_refill(&c->call, c->chunk))
    *blocks = c->call.blocks;
  const bool failed = PyErr_Occurred();
  c->thread = PyEval_SaveThread();
  return failed ? (error->status = TALLY_ERROR_CALLBACK) : TALLY_OK;
}

static PyObject *take_exception(void) {
  PyObject *type = NULL;
  PyObject *value = NULL;
  PyObject *traceback = NULL;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  if (traceback) PyException_SetTraceback(value, traceback);
  Py_XDECREF(type);
  Py_XDECREF(traceback);
  return value;
}

static Py_ssize_t bytes_of(const tally_exchange *exchange) {
  return exchange->cells * exchange->cell_words * (int64_t)sizeof *exchange->words;
}

/* This process's part in a merge: its failure, or else the tuple of _ranks.Pass. */
static PyObject *offer(tally_result *result, tally_status local, tally_exchange *exchange,
                       tally_error *error) {
  if (!local) local = tally_exchange_begin(result, exchange, error);
  if (local && !PyErr_Occurred()) native_set_error(error);
  if (local) return take_exception();
  PyObject *own =
      Py_BuildValue("(KKK)LN", (unsigned long long)exchange->identity[0],
                    (unsigned long long)exchange->identity[1], (unsigned long long)exchange->params,
                    (long long)exchange->cells,
                    PyBytes_FromStringAndSize((const char *)exchange->words, bytes_of(exchange)));
  return own ? own : take_exception();
}

static tally_status merge_pass(void *user, tally_result *result, tally_status local,
                               tally_error *error) {
  chunked *c = user;
  PyEval_RestoreThread(c->thread);
  tally_exchange exchange = {0};
  PyObject *own = offer(result, local, &exchange, error);
  PyObject *merged = PyObject_CallFunctionObjArgs(c->merge, own, NULL);
  if (merged && PyBytes_Size(merged) == bytes_of(&exchange) && exchange.words) {
    memcpy(exchange.words, PyBytes_AsString(merged), bytes_of(&exchange));
    tally_exchange_end(result);
  }
  Py_XDECREF(own);
  Py_XDECREF(merged);
  const bool failed = PyErr_Occurred();
  c->thread = PyEval_SaveThread();
  return failed ? (error->status = TALLY_ERROR_CALLBACK) : local;
}

PyObject *native_reduce_chunks(PyObject *Py_UNUSED(module), PyObject *const *args,
                               Py_ssize_t nargs) {
  enum { STATE = NATIVE_CALL_ARGS, READ, MERGE, NARGS };
  if (!native_expect(nargs, NARGS) || !native_is(args[STATE], native_state_type)) return NULL;
  chunked c = {.read = args[READ], .merge = args[MERGE]};
  if (!native_call_begin(&c.call, args, nargs, NARGS - NATIVE_CALL_ARGS)) {
    if (c.merge == Py_None) return NULL;
    PyObject *failure = take_exception(); /* for the other processes, which would wait */
    PyObject *merged = PyObject_CallFunctionObjArgs(c.merge, failure, NULL);
    Py_XDECREF(failure);
    return merged;
  }
  c.thread = PyEval_SaveThread();
  const tally_status status = tally_reduce_chunks(
      c.call.lease.context, read_chunk, c.call.params, ((native_state *)args[STATE])->result,
      c.merge == Py_None ? NULL : merge_pass, &c, &c.call.error);
  PyEval_RestoreThread(c.thread);
  Py_XDECREF(c.chunk);
  return native_call_end(&c.call, PyErr_Occurred() ? TALLY_OK : status) ? Py_NewRef(Py_None) : NULL;
}

PyObject *native_merge_words(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  enum { STATE, CELLS, EARLIER, LATER, NARGS };
  char *later = NULL;
  Py_ssize_t size = 0;
  if (!native_expect(nargs, NARGS) || !native_is(args[STATE], native_state_type) ||
      PyBytes_AsStringAndSize(args[LATER], &later, &size))
    return NULL;
  const int64_t cells = PyLong_AsLongLong(args[CELLS]);
  const void *earlier = PyBytes_AsString(args[EARLIER]);
  PyObject *merged = PyErr_Occurred() ? NULL : PyBytes_FromStringAndSize(NULL, size);
  if (!merged) return NULL;
  void *words = memcpy(PyBytes_AsString(merged), later, size);
  tally_exchange_merge(((native_state *)args[STATE])->result, earlier, words, cells);
  return merged;
}

PyObject *native_move(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t nargs) {
  int64_t origin[TALLY_MAX_DIMS];
  if (!native_expect(nargs, 2) || !native_is(args[0], native_columns_type) ||
      !native_read_indices(args[1], origin))
    return NULL;
  const native_columns *columns = (native_columns *)args[0];
  for (tally_block *block = columns->blocks; block < columns->blocks + columns->nblocks; block++)
    for (int d = 0; d < TALLY_MAX_DIMS; d++)
      if (__builtin_add_overflow(block->origin[d], origin[d], &block->origin[d]))
        return native_refuse(TALLY_ERROR_ARGUMENT, "the chunk's indices do not fit in int64");
  return Py_NewRef(Py_None);
}
