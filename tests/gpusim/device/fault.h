/* Ending the process when something is wrong. */
#ifndef GPUSIM_DEVICE_FAULT_H
#define GPUSIM_DEVICE_FAULT_H

#include <stddef.h>

/* Prints the message, and where the running kernel is if there is one, and aborts. */
__attribute__((format(printf, 1, 2), cold)) _Noreturn void gpusim_fault(const char *format, ...);

/* realloc that zeroes what it adds, and mmap of zeroed pages. Neither returns if it fails. */
void *gpusim_resize(void *memory, size_t old_bytes, size_t bytes);
void *gpusim_map(size_t bytes);

#endif
