#ifndef GPUSIM_DEVICE_ACCESS_H
#define GPUSIM_DEVICE_ACCESS_H

/* An access is a combination of these. ../retarget has the same numbers. */
enum { GPUSIM_READ = 1, GPUSIM_WRITE = 2, GPUSIM_ATOMIC = 4 };

#endif
