/* A warp's lanes run one after another here, and together on a GPU. So between two barriers, of
 * the team or the warp, the k-th visits of all its lanes to one line are taken to be one
 * instruction of the warp. That is exact for a loop that lanes leave at different times, and too
 * low for a branch that they take in different rounds of a loop. */
#include "device/costs.h"

#include "device/access.h"
#include "device/team.h"
#include "driver/node.h"

#include <string.h>

enum { BANKS = 32, BANK_BYTES = 4, SECTOR_BYTES = 32 };

/* One access by a warp: the distinct words of team memory, or sectors, that it touches. A sector's
 * number is cut to 32 bits. */
typedef struct request {
  uint32_t count, capacity;
  uint32_t *units;
} request;

/* What the running warp has done at one line: entered a basic block, or accessed one space. */
typedef struct site {
  struct site *next_visited;
  gpusim_space space;
  int instructions; /* of the block */
  uint32_t visits[GPUSIM_WARP], most_visits;
  request *requests;
  uint32_t capacity;
} site;

enum { BLOCK = GPUSIM_SPACES, SITES_PER_LINE };

static site *visited;

static site *site_at(int line, int which) {
  static site **sites;
  static size_t count;
  const size_t number = (size_t)line * SITES_PER_LINE + (size_t)which;
  if (number >= count) {
    sites = gpusim_resize(sites, count * sizeof(site *), 2 * (number + 1) * sizeof(site *));
    count = 2 * (number + 1);
  }
  if (!sites[number]) sites[number] = gpusim_resize(NULL, 0, sizeof(site));
  return sites[number];
}

/* Returns how often the running lane had been there. */
static uint32_t visit(site *at) {
  if (!at->most_visits) {
    at->next_visited = visited;
    visited = at;
  }
  const uint32_t before = at->visits[gpusim_running.thread % GPUSIM_WARP]++;
  if (before == at->most_visits) at->most_visits++;
  return before;
}

static __attribute__((noinline)) void count_block(int line, int instructions) {
  site *at = site_at(line, BLOCK);
  at->instructions = instructions;
  visit(at);
  gpusim_state.counters.cost.instructions += instructions;
}

GPUSIM_EXPORT void gpusim_enter_block(int line, int instructions) {
  if (gpusim_state.settings.counts) count_block(line, instructions);
}

static void add_unit(request *to, uint32_t unit) {
  for (uint32_t k = to->count; k-- > 0;)
    if (to->units[k] == unit) return;
  if (to->count == to->capacity) {
    to->capacity = 2 * to->count + 8;
    to->units = gpusim_resize(to->units, to->count * sizeof unit, to->capacity * sizeof unit);
  }
  to->units[to->count++] = unit;
}

void gpusim_costs_access(gpusim_space space, uintptr_t address, int bytes, int kind) {
  gpusim_cost *cost = &gpusim_state.counters.cost;
  if (space == GPUSIM_IN_TEAM) cost->team_bytes += bytes;
  if (kind == (GPUSIM_READ | GPUSIM_WRITE | GPUSIM_ATOMIC)) cost->atomics++;

  site *at = site_at(gpusim_running.line, space);
  at->space = space;
  const uint32_t round = visit(at);
  if (round == at->capacity) {
    at->capacity = 2 * round + 1;
    at->requests =
        gpusim_resize(at->requests, round * sizeof(request), at->capacity * sizeof(request));
  }
  const uintptr_t size = space == GPUSIM_IN_TEAM ? BANK_BYTES : SECTOR_BYTES;
  for (uintptr_t unit = address / size; unit * size < address + (uintptr_t)bytes; unit++)
    add_unit(&at->requests[round], (uint32_t)unit);
}

/* Each pass serves one word from each bank. */
static int64_t extra_passes(const request *words) {
  uint32_t in_bank[BANKS] = {0}, passes = 0;
  for (uint32_t k = 0; k < words->count; k++)
    if (++in_bank[words->units[k] % BANKS] > passes) passes++;
  return passes - (words->count + BANKS - 1) / BANKS;
}

void gpusim_costs_settle_warp(void) {
  gpusim_cost *cost = &gpusim_state.counters.cost;
  for (; visited; visited = visited->next_visited) {
    cost->issue_slots += (int64_t)visited->most_visits * visited->instructions * GPUSIM_WARP;
    for (uint32_t round = 0; visited->requests && round < visited->most_visits; round++) {
      request *next = &visited->requests[round];
      if (visited->space == GPUSIM_IN_TEAM)
        cost->bank_conflicts += extra_passes(next);
      else
        cost->sectors += next->count;
      next->count = 0;
    }
    visited->most_visits = 0;
    memset(visited->visits, 0, sizeof visited->visits);
  }
}
