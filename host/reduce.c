/* A reduction on the CPU: divide the blocks into units, let each worker sweep its share, and merge
 * what they leave. */
#include "base/error.h"
#include "host/host.h"
#include "host/worker.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Workers start on pages of their own, which each touches first. */
enum { PAGE_BYTES = 4096 };

typedef struct call {
  const tally_host *host;
  const tally_job *job;
  tally_division division;
  tally_tiling tiling;
  int32_t nworkers;
} call;

static tally_worker *worker_at(const tally_host *host, int32_t number) {
  return (tally_worker *)(host->workspace + number * host->worker_bytes);
}

/* A large table of keys is reached at random, and on small pages would miss the TLB every time. */
static void *allocate_pages(int64_t bytes) {
  enum { HUGE_PAGE_BYTES = 2 << 20 };
  if (bytes > PTRDIFF_MAX / 2) return NULL;
  const int64_t page = bytes >= 2 * (int64_t)HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : PAGE_BYTES;
  const int64_t size = (bytes + page - 1) & -page;
  void *pages = aligned_alloc(page, size);
#ifdef MADV_HUGEPAGE
  if (pages && page == HUGE_PAGE_BYTES) madvise(pages, size, MADV_HUGEPAGE);
#endif
  return pages;
}

static tally_status grow_workspace(tally_host *host, int64_t bytes, tally_error *error) {
  tally_ledger *ledger = host->backend.ledger;
  TALLY_TRY(tally_ledger_resize(ledger, host->workspace_bytes, bytes, error));
  char *larger = allocate_pages(bytes);
  if (!larger) {
    tally_ledger_resize(ledger, bytes, host->workspace_bytes, NULL);
    return TALLY_FAIL(error, TALLY_ERROR_MEMORY, "out of memory for %" PRId64 " bytes of workspace",
                      bytes);
  }
  free(host->workspace);
  host->workspace = larger;
  host->workspace_bytes = bytes;
  return TALLY_OK;
}

tally_status tally_host_take_workspace(tally_host *host, int64_t bytes, tally_error *error) {
  host->plan = NULL;
  if (bytes <= host->workspace_bytes) return TALLY_OK;
  return grow_workspace(host, bytes, error);
}

void tally_host_drop_workspace(tally_backend *self) {
  tally_host *host = (tally_host *)self;
  tally_ledger_resize(self->ledger, host->workspace_bytes, 0, NULL);
  free(host->workspace);
  host->workspace = NULL;
  host->workspace_bytes = 0;
  host->plan = NULL;
}

/* Makes room for a worker per thread, or for as many as the workspace limit allows. */
static tally_status adopt_plan(tally_host *host, const tally_plan *plan, tally_error *error) {
  host->plan = NULL;
  host->nprepared = 0;
  host->tile = tally_choose_tiling(&host->machine, plan, 0, host->asked_tile).tile;
  host->worker_bytes =
      (tally_worker_bytes(plan, host->kernels, host->tile) + PAGE_BYTES - 1) & -PAGE_BYTES;
  const int64_t allowed =
      (tally_ledger_room(host->backend.ledger) + host->workspace_bytes) / host->worker_bytes;
  host->nworkers = allowed < host->backend.threads ? (int32_t)allowed : host->backend.threads;
  if (host->nworkers == 0) host->nworkers = 1;
  if (host->nworkers * host->worker_bytes > host->workspace_bytes)
    TALLY_TRY(grow_workspace(host, host->nworkers * host->worker_bytes, error));
  host->plan = plan;
  host->plan_addresses = plan->addresses;
  return TALLY_OK;
}

static void run_worker(void *data, int32_t number) {
  const call *c = data;
  const tally_host *host = c->host;
  tally_worker *worker = worker_at(host, number);
  if (number >= host->nprepared)
    tally_worker_prepare(worker, host->plan, host->kernels, host->tile);
  tally_worker_sweep(worker, c->job, &c->division, c->tiling,
                     (int32_t)tally_share(c->division.nunits, number, c->nworkers),
                     (int32_t)tally_share(c->division.nunits, number + 1, c->nworkers));
}

static tally_status merge_workers(const call *c, tally_error *error) {
  const tally_plan *plan = c->job->plan;
  tally_forest *forest = &worker_at(c->host, 0)->forest;
  for (int32_t w = 0; w < c->nworkers; w++) {
    const tally_worker *worker = worker_at(c->host, w);
    TALLY_TRY(tally_worker_status(worker, error));
    for (int32_t s = 0; w > 0 && s < worker->forest.count; s++)
      tally_forest_add(forest, plan, worker->forest.subtrees[s]);
  }
  memcpy(c->job->state, forest->subtrees[0].state, plan->state_words * sizeof(tally_word));
  return TALLY_OK;
}

tally_status tally_host_reduce(tally_backend *self, const tally_job *job, tally_error *error) {
  tally_host *host = (tally_host *)self;
  const tally_plan *plan = job->plan;
  if (host->plan != plan || !tally_hash_equal(host->plan_addresses, plan->addresses))
    TALLY_TRY(adopt_plan(host, plan, error));

  call c = {host, job, tally_divide(job->blocks, plan->cost),
            tally_choose_tiling(&host->machine, plan, job->blocks->elements, host->asked_tile), 1};
  if (c.division.nunits > 1) {
    const int64_t most = tally_min(host->nworkers, tally_host_threads(host));
    c.nworkers = (int32_t)tally_min(c.division.nunits, most);
  }
  tally_host_spread(host, c.nworkers, run_worker, &c);
  if (c.nworkers > host->nprepared) host->nprepared = c.nworkers;
  TALLY_TRY(merge_workers(&c, error));

  tally_statistics *statistics = &self->ledger->statistics;
  statistics->passes++;
  statistics->teams = 1;
  statistics->threads = c.nworkers;
  statistics->tile = c.tiling.tile;
  return TALLY_OK;
}
