/* Counts, and can refuse, the allocations that Tally's own code makes, by interposing the C
 * library's allocator. Those of hwloc and the OpenMP runtimes pass untouched. */
#ifndef TEST_ALLOCATOR_H
#define TEST_ALLOCATOR_H

#include <stdint.h>

/* Starts counting from 0. Allocation number `refused`, from 1, fails; 0 refuses none. The harness
 * allocates, and shares an object with a static Tally, so call only Tally until the watch ends. */
void allocator_watch(int64_t refused);

/* Ends the watch, and returns the number of allocations attempted. */
int64_t allocator_unwatch(void);

#endif
