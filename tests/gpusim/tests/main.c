/* Runs the named body of kernels.c, and prints its cost, and its results for the first team. */
#include "gpusim.h"
#include "kernels.h"

#include <cuda.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define AS_NAME(name) #name,
static const char *const names[] = {BODIES(AS_NAME)};

static void must(CUresult result) {
  if (result != CUDA_SUCCESS) exit(EXIT_FAILURE);
}

static int32_t *as_pointer(CUdeviceptr address) {
  return (int32_t *)address; // NOLINT(performance-no-int-to-ptr)
}

int main(int argc, char **argv) {
  body which = 0;
  while (argc > 1 && which < NBODIES && strcmp(names[which], argv[1]) != 0) which++;
  gpusim()->settings.counts = argc > 2;

  static int32_t words[WORDS];
  for (int i = 0; i < WORDS; i++) words[i] = 100 + i;
  CUcontext context = NULL;
  CUdeviceptr in = 0, out = 0;
  must(cuInit(0));
  must(cuDevicePrimaryCtxRetain(&context, 0));
  must(cuCtxSetCurrent(context));
  must(cuMemAlloc(&in, sizeof words));
  must(cuMemAlloc(&out, sizeof words));
  must(cuMemcpyHtoD(in, words, sizeof words));
  run_body(which, which == BODY_host_pointer ? words : as_pointer(in), as_pointer(out));
  must(cuMemcpyDtoH(words, out, sizeof words));

  for (int i = 0; i < THREADS; i++) printf("thread %d: %d %#x\n", i, words[i], words[i]);
  const gpusim_cost cost = gpusim()->counters.cost;
  printf("team bytes %" PRId64 ", conflicts %" PRId64 ", sectors %" PRId64 ", atomics %" PRId64
         "\n",
         cost.team_bytes, cost.bank_conflicts, cost.sectors, cost.atomics);
  printf("instructions %" PRId64 ", slots %" PRId64 "\n", cost.instructions, cost.issue_slots);
  return EXIT_SUCCESS;
}
