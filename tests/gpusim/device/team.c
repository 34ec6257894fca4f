#include "device/team.h"

#include "device/costs.h"
#include "device/team_memory.h"

typedef enum thread_state { FINISHED, READY, YIELDED, AT_BARRIER, IN_COLLECTIVE } thread_state;

typedef struct fibre {
  void *stack_pointer;
  thread_state state;
  int line; /* where it waits */
  gpusim_collective collective;
  uint32_t mask, value;
} fibre;

gpusim_place gpusim_running;
static fibre fibres[GPUSIM_MAX_THREADS];
static gpusim_exchanged exchanged[GPUSIM_MAX_THREADS];
static _Alignas(64) char stacks[GPUSIM_MAX_THREADS][GPUSIM_STACK_BYTES];
static void *scheduler;

/* ---- Fibres ---------------------------------------------------------------------------------- */

enum { SAVED_REGISTERS = 6 };

/* swapcontext would do, but makes a system call each time. */
__attribute__((naked, noinline)) static void switch_stacks(__attribute__((unused)) void **save,
                                                           __attribute__((unused)) void *next) {
  __asm__("push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
          "mov %rsp, (%rdi); mov %rsi, %rsp\n"
          "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret");
}

/* A call through this hides from the compiler which registers the switch leaves alone. */
static void (*volatile switch_to)(void **save, void *next) = switch_stacks;

static void suspend(thread_state state, int line) {
  fibre *me = &fibres[gpusim_running.thread];
  me->state = state;
  me->line = gpusim_running.line = line;
  switch_to(&me->stack_pointer, scheduler);
}

static void run_thread(void) {
  gpusim_running.launch->kernel->run(gpusim_running.launch->parameters);
  suspend(FINISHED, gpusim_running.line);
}

static void create_thread(int thread) {
  void (**top)(void) = (void (**)(void))(stacks[thread] + GPUSIM_STACK_BYTES) - 2;
  *top = run_thread; /* where the first switch returns to */
  fibres[thread] = (fibre){(void *)(top - SAVED_REGISTERS), READY};
}

static void resume(int thread) {
  gpusim_running.thread = thread;
  gpusim_running.stack = (uintptr_t)stacks[thread];
  gpusim_team_memory_switch(thread);
  switch_to(&scheduler, fibres[thread].stack_pointer);
}

/* ---- Waiting --------------------------------------------------------------------------------- */

GPUSIM_EXPORT void gpusim_barrier(int line) { suspend(AT_BARRIER, line); }

void gpusim_yield(void) { suspend(YIELDED, gpusim_running.line); }

const gpusim_exchanged *gpusim_exchange(gpusim_collective kind, uint32_t mask, uint32_t value,
                                        int line) {
  const int thread = gpusim_running.thread;
  gpusim_running.line = line;
  if (!(mask >> thread % GPUSIM_WARP & 1)) gpusim_fault("a lane is not in its own mask %#x", mask);
  fibres[thread].collective = kind;
  fibres[thread].mask = mask;
  fibres[thread].value = value;
  suspend(IN_COLLECTIVE, line);
  return &exchanged[thread];
}

/* Lets the lanes that are in one collective with `member` go on, unless some have yet to come. */
static bool complete_collective(int warp, fibre member) {
  const int first = warp * GPUSIM_WARP;
  const bool converges = member.collective == GPUSIM_CONVERGE;
  gpusim_exchanged result = {0};
  for (int lane = 0; lane < GPUSIM_WARP; lane++) {
    const fibre *other = &fibres[first + lane];
    if (!(member.mask >> lane & 1) || other->state == FINISHED) continue;
    if (other->state == IN_COLLECTIVE && other->collective == member.collective &&
        other->mask == member.mask && (!converges || other->line == member.line)) {
      result.lanes |= 1U << lane;
      result.values[lane] = other->value;
    } else if (!converges) {
      return false;
    }
  }
  if (member.collective == GPUSIM_SYNC_WARP) {
    gpusim_team_memory_sync_warp(warp, result.lanes);
    if (result.lanes == UINT32_MAX) gpusim_costs_settle_warp();
  }
  for (int lane = 0; lane < GPUSIM_WARP; lane++)
    if (result.lanes >> lane & 1) {
      exchanged[first + lane] = result;
      fibres[first + lane].state = READY;
    }
  return true;
}

/* Runs a warp as far as it can go by itself. Returns whether a lane has yielded. */
static bool run_warp(int warp, const int *lanes) {
  fibre *own = &fibres[(size_t)warp * GPUSIM_WARP];
  for (int lane = 0; lane < GPUSIM_WARP; lane++)
    if (own[lane].state == YIELDED) own[lane].state = READY;
  bool yielded = false;
  for (bool goes_on = true; goes_on;) {
    goes_on = false;
    for (int k = 0; k < GPUSIM_WARP; k++)
      if (own[lanes[k]].state == READY) resume(warp * GPUSIM_WARP + lanes[k]);
    for (int lane = 0; lane < GPUSIM_WARP; lane++) {
      if (own[lane].state == IN_COLLECTIVE) goes_on |= complete_collective(warp, own[lane]);
      yielded |= own[lane].state == YIELDED;
    }
  }
  gpusim_costs_settle_warp();
  return yielded;
}

/* No thread can go on. Returns whether they are all at one barrier, or else have all finished. */
static bool pass_barrier(int threads) {
  const fibre first = fibres[0];
  for (int thread = 0; thread < threads; thread++) {
    fibre *next = &fibres[thread];
    gpusim_running.thread = thread;
    gpusim_running.line = next->line;
    if (next->state == IN_COLLECTIVE)
      gpusim_fault("divergent warp: not all the lanes of mask %#x arrive", next->mask);
    if (next->state != first.state || (next->state == AT_BARRIER && next->line != first.line))
      gpusim_fault("divergent barrier: thread 0 %s line %d, and this one %s",
                   first.state == FINISHED ? "has finished, after" : "waits at", first.line,
                   next->state == FINISHED ? "has finished" : "waits");
    if (next->state == AT_BARRIER) next->state = READY;
  }
  gpusim_team_memory_barrier();
  return first.state == AT_BARRIER;
}

void gpusim_run_team(int team, const gpusim_order *order) {
  const int threads = gpusim_running.launch->threads;
  gpusim_running.team = team;
  gpusim_team_memory_start(gpusim_running.launch->image);
  for (int thread = 0; thread < threads; thread++) create_thread(thread);
  bool yielded = false;
  do {
    yielded = false;
    for (int k = 0; k < order->nwarps; k++) yielded |= run_warp(order->warps[k], order->lanes);
  } while (yielded || pass_barrier(threads));
  gpusim_running.line = 0;
}
