/* The application's side of these tests. Each is a process of its own, so nothing is undone. */
#ifndef TEST_OFFLOAD_NODE_H
#define TEST_OFFLOAD_NODE_H

#include "support/harness.h"

#include <cuda.h>
#include <gpusim.h>

#define ASSERT_CUDA(call) cr_assert_eq((call), CUDA_SUCCESS, "%s", #call)

/* Call it before anything starts the driver. */
gpusim_node *node_with(int gpus);

/* Loads a file in the folder of stand-ins, which then answers to its soname. */
void *load_stand_in(const char *file, int scope);

/* Lets LLVM find the driver, where Tally would not see to that. */
void load_alias(void);

tally_context *context_on(const char *target);

/* Checks that `gpu` fails with these words, and that a list falls back with them. */
void expect_reason(const char *cause);

/* As cudaSetDevice, where -1 is for none; and the reverse. */
void choose_gpu(int gpu);
int current_gpu(void);

/* These leave the current GPU as it is. An array holds 1, 2, 4 and 8. */
typedef enum array_kind { ON_DEVICE, MANAGED, PINNED } array_kind;
double *array_on(int gpu, array_kind kind);
CUstream stream_on(int gpu);

/* Queues work that sets the array's first element, and that is not done until it is waited for. */
void write_later(CUstream stream, double *array, double first);

/* sum(x + y) of two such arrays, which is 30 at first. */
tally_status try_sum(tally_context *context, tally_memory memory, const double *x, const double *y,
                     double *sum, tally_error *error);
double sum_of(tally_context *context, tally_memory memory, const double *x, const double *y);

int32_t owner_of(tally_context *context, const void *memory);

#endif
