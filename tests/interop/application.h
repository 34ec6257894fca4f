/* The CUDA side of an application, built by nvcc. Each function returns NULL or CUDA's error. */
#ifndef TEST_APPLICATION_H
#define TEST_APPLICATION_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum application_memory {
  APPLICATION_DEVICE,  /* cudaMalloc */
  APPLICATION_MANAGED, /* cudaMallocManaged */
  APPLICATION_PINNED   /* cudaMallocHost */
} application_memory;

/* Allocates on the current device. */
const char *application_allocate(application_memory memory, int64_t count, double **values);
const char *application_free(application_memory memory, double *values);

/* Sets values[i] = first + i in a kernel, on a stream of its own. It returns well before that. */
const char *application_fill(double *values, int64_t count, double first);

/* Makes CUDA's last device current, and gives its number; and gives that of the current one. */
const char *application_choose_last(int *device);
const char *application_current(int *device);

#ifdef __cplusplus
}
#endif

#endif
