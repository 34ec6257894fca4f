/* Tells whether a fork has left this process without the OpenMP runtime's threads. */
#ifndef TALLY_HOST_MACHINE_FORK_H
#define TALLY_HOST_MACHINE_FORK_H

#include <stdbool.h>

/* Whether the calling thread may have run parallel regions in the parent of this process. libgomp
 * would then wait for ever for that team, which the fork did not copy. */
bool tally_team_is_lost(void);

#endif
