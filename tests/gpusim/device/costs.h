/* Counts what launches cost, while gpusim_settings.counts is set. */
#ifndef GPUSIM_DEVICE_COSTS_H
#define GPUSIM_DEVICE_COSTS_H

#include <stdint.h>

typedef enum gpusim_space { GPUSIM_IN_TEAM, GPUSIM_IN_DEVICE, GPUSIM_SPACES } gpusim_space;

/* The running thread makes this access. */
void gpusim_costs_access(gpusim_space space, uintptr_t address, int bytes, int kind);

/* The running warp has gone as far as it can. */
void gpusim_costs_settle_warp(void);

#endif
