/* States are reduced and broadcast where they lie in the result, a cell being one MPI element. So
 * nothing is allocated or copied, and MPI can pipeline a large table. */
#include "merge.h"

#include "outcome.h"

#include <limits.h>
#include <pthread.h>

/* MPI gives an operation no pointer of the caller's, so the result hangs on the datatype. */
static int result_key = MPI_KEYVAL_INVALID;

static void make_result_key(void) {
  MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &result_key, NULL);
}

// NOLINTNEXTLINE(readability-non-const-parameter): it is an MPI_User_function
static void merge_cells(void *earlier, void *later, int *count, MPI_Datatype *cell) {
  tally_result *result = NULL;
  int found = 0;
  MPI_Type_get_attr(*cell, result_key, (void *)&result, &found);
  tally_exchange_merge(result, earlier, later, *count);
}

static int make_operation(tally_mpi_merge *m) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, make_result_key);
  int code = MPI_Type_contiguous((int)m->exchange.cell_words, MPI_INT64_T, &m->cell);
  if (!code) code = MPI_Type_commit(&m->cell);
  if (!code) code = MPI_Type_set_attr(m->cell, result_key, m->result);
  return code ? code : MPI_Op_create(merge_cells, false, &m->merge_cells);
}

static tally_status stop(tally_mpi_merge *m, tally_status status) {
  if (m->merge_cells != MPI_OP_NULL) MPI_Op_free(&m->merge_cells);
  if (m->cell != MPI_DATATYPE_NULL) MPI_Type_free(&m->cell);
  m->stage = TALLY_MPI_IDLE;
  return status;
}

static tally_status enter(tally_mpi_merge *m, tally_mpi_stage stage, int code, tally_error *error) {
  m->stage = stage;
  return code ? stop(m, tally_mpi_check(code, error)) : TALLY_OK;
}

/* Everything that can fail on one rank alone comes before the ranks agree. */
static void prepare(tally_mpi_merge *m) {
  const tally_exchange *e = &m->exchange;
  if (tally_exchange_begin(m->result, &m->exchange, &m->own)) return;
  if (e->cells * e->cell_words + e->param_words > INT_MAX)
    tally_mpi_fail(&m->own, TALLY_ERROR_LIMIT,
                   "the result is larger than one MPI message of 16 GiB");
  else
    tally_mpi_check(make_operation(m), &m->own);
}

tally_status tally_mpi_merge_start(tally_mpi_merge *m, tally_result *result, const tally_error *own,
                                   int root, tally_error *error) {
  *m = (tally_mpi_merge){.comm = m->comm,
                         .pending = m->pending,
                         .root = root,
                         .result = result,
                         .cell = MPI_DATATYPE_NULL,
                         .merge_cells = MPI_OP_NULL,
                         .own = *own};
  MPI_Comm_rank(m->comm, &m->rank);
  if (!result && !own->status) tally_mpi_fail(&m->own, TALLY_ERROR_ARGUMENT, "`result` is NULL");
  if (!m->own.status) prepare(m);
  m->header = tally_mpi_header_of(&m->exchange, m->rank, root, m->own.status);
  const int code = m->pending ? MPI_Iallreduce(MPI_IN_PLACE, &m->header, TALLY_MPI_HEADER_WORDS,
                                               MPI_INT64_T, MPI_MIN, m->comm, m->pending)
                              : MPI_Allreduce(MPI_IN_PLACE, &m->header, TALLY_MPI_HEADER_WORDS,
                                              MPI_INT64_T, MPI_MIN, m->comm);
  return enter(m, TALLY_MPI_AGREEING, code, error);
}

static int broadcast(tally_mpi_merge *m, void *data, int64_t count, MPI_Datatype type,
                     int64_t from) {
  return m->pending ? MPI_Ibcast(data, (int)count, type, (int)from, m->comm, m->pending)
                    : MPI_Bcast(data, (int)count, type, (int)from, m->comm);
}

/* An all-reduce gathers at the rank that knows the parameters. */
static int reduce(tally_mpi_merge *m) {
  const int root = m->root == TALLY_MPI_ALL_RANKS ? tally_mpi_header_source(&m->header) : m->root;
  const void *send = m->rank == root ? MPI_IN_PLACE : m->exchange.words;
  void *receive = m->rank == root ? m->exchange.words : NULL;
  const int cells = (int)m->exchange.cells;
  return m->pending
             ? MPI_Ireduce(send, receive, cells, m->cell, m->merge_cells, root, m->comm, m->pending)
             : MPI_Reduce(send, receive, cells, m->cell, m->merge_cells, root, m->comm);
}

/* The states and the parameters; or the parameters alone, which a root without data lacks. */
static int share(tally_mpi_merge *m) {
  const tally_exchange *e = &m->exchange;
  const int64_t states = e->cells * e->cell_words;
  const int64_t skipped = m->root == TALLY_MPI_ALL_RANKS ? 0 : states;
  return broadcast(m, e->words + skipped, states + e->param_words - skipped, MPI_INT64_T,
                   tally_mpi_header_source(&m->header));
}

static tally_status after_agreeing(tally_mpi_merge *m, tally_error *error) {
  if (m->header.failed != TALLY_MPI_NO_RANK) {
    m->blamed = m->own;
    return enter(
        m, TALLY_MPI_BLAMING,
        broadcast(m, m->blamed.message, sizeof m->blamed.message, MPI_CHAR, m->header.failed),
        error);
  }
  const tally_status status = tally_mpi_header_check(&m->header, error);
  if (status || m->header.started == TALLY_MPI_NO_RANK) return stop(m, status);
  return enter(m, TALLY_MPI_REDUCING, reduce(m), error);
}

tally_status tally_mpi_merge_advance(tally_mpi_merge *m, int code, tally_error *error) {
  if (code) return stop(m, tally_mpi_check(code, error));
  switch (m->stage) {
  case TALLY_MPI_AGREEING: return after_agreeing(m, error);
  case TALLY_MPI_BLAMING:
    return stop(m, tally_mpi_blame(&m->own, (int)m->header.failed, m->blamed.message, error));
  case TALLY_MPI_REDUCING: return enter(m, TALLY_MPI_BROADCASTING, share(m), error);
  default:
    if (m->root == TALLY_MPI_ALL_RANKS || m->root == m->rank) tally_exchange_end(m->result);
    return stop(m, TALLY_OK);
  }
}
