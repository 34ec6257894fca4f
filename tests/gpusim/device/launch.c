/* A launch runs one team at a time. Its teams, their warps and the warps' lanes are in a random
 * order, and a replay has each of them in the opposite one. */
#include "device/launch.h"

#include "device/fault.h"
#include "device/replay.h"
#include "device/team.h"

#include <fenv.h>
#include <stdlib.h>

static void shuffle(int *order, int count) {
  static uint64_t draws;
  for (int k = 0; k < count; k++) {
    uint64_t bits = (++draws + (gpusim()->settings.seed << 32)) * 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 31) * 0xBF58476D1CE4E5B9;
    const int other = (int)((bits >> 32) % (uint64_t)(k + 1));
    order[k] = order[other];
    order[other] = k;
  }
}

static void reverse(int *order, int count) {
  for (int low = 0, high = count - 1; low < high; low++, high--) {
    const int kept = order[low];
    order[low] = order[high];
    order[high] = kept;
  }
}

static void run_teams(const gpusim_launch *launch, const int *teams, const gpusim_order *order) {
  for (int k = 0; k < launch->teams; k++) gpusim_run_team(teams[k], order);
}

void gpusim_run_launch(const gpusim_launch *launch) {
  const gpusim_settings *settings = &gpusim()->settings;
  /* Writes to pageable memory could not be undone. */
  const bool replays = settings->replays && !settings->counts && !settings->reads_pageable &&
                       !launch->kernel->may_depend_on_order;
  fenv_t callers;
  fegetenv(&callers);
  fesetenv(FE_DFL_ENV);
  gpusim_running = (gpusim_place){.launch = launch};

  int *teams = gpusim_resize(NULL, 0, (size_t)launch->teams * sizeof *teams);
  gpusim_order order = {.nwarps = (launch->threads + GPUSIM_WARP - 1) / GPUSIM_WARP};
  shuffle(teams, launch->teams);
  shuffle(order.warps, order.nwarps);
  shuffle(order.lanes, GPUSIM_WARP);
  if (replays) gpusim_replay_prepare();
  run_teams(launch, teams, &order);
  if (replays) {
    reverse(teams, launch->teams);
    reverse(order.warps, order.nwarps);
    reverse(order.lanes, GPUSIM_WARP);
    gpusim_replay_rewind();
    run_teams(launch, teams, &order);
    gpusim_replay_compare();
  }
  free(teams);

  gpusim_running = (gpusim_place){0};
  fesetenv(&callers);
}
