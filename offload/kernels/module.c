/* The module's table, its start, and device memory. These routines report failure, where a `map`
 * clause would abort. */
#include "offload/build.h"
#include "offload/kernels/kernels.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#ifdef TALLY_MODULE_NO_DEVICE

/* Under a sanitizer, which must see every allocation. */

static int start(void) { return 1; }

static void *allocate(int device, tally_space space, size_t bytes) {
  (void)device, (void)space;
  return malloc(bytes);
}

static void release(int device, tally_space space, void *memory) {
  (void)device, (void)space;
  free(memory);
}

static bool copy_in(int device, void *target, const void *host, size_t bytes) {
  (void)device;
  memcpy(target, host, bytes);
  return true;
}

static bool copy_out(int device, void *host, const void *target, size_t bytes) {
  return copy_in(device, host, target, bytes);
}

#else

/* LLVM exports these, but its omp.h does not declare them. */
void *llvm_omp_target_alloc_host(size_t bytes, int device);
void llvm_omp_target_free_host(void *memory, int device);

/* Clang adds a constructor that registers the images, and an exit handler that withdraws them. The
 * linker's --wrap sends both calls here, so that loading the module touches no GPU. */
void register_images(void *descriptor) __asm__("__real___tgt_register_lib");
void note_images(void *descriptor) __asm__("__wrap___tgt_register_lib");
void keep_images(void *descriptor) __asm__("__wrap___tgt_unregister_lib");

/* The tuned kernels have one descriptor, and on GPUs the portable kernel has another. */
static void *noted_images[2];
static int noted;

void note_images(void *descriptor) {
  assert(noted < 2);
  noted_images[noted++] = descriptor;
}

/* Withdrawing them would end the runtime, which the application's own exit handlers and static
 * destructors may still need for their contexts. */
void keep_images(void *descriptor) { (void)descriptor; }

static void start_runtime(void) {
  for (int i = 0; i < noted; i++) register_images(noted_images[i]);
}

static int start(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_runtime);
  return omp_get_num_devices();
}

static void *allocate(int device, tally_space space, size_t bytes) {
  if (space == TALLY_SPACE_PINNED) return llvm_omp_target_alloc_host(bytes, device);
  return omp_target_alloc(bytes, device);
}

static void release(int device, tally_space space, void *memory) {
  if (space == TALLY_SPACE_PINNED)
    llvm_omp_target_free_host(memory, device);
  else
    omp_target_free(memory, device);
}

static bool copy_in(int device, void *target, const void *host, size_t bytes) {
  return omp_target_memcpy(target, host, bytes, 0, 0, device, omp_get_initial_device()) == 0;
}

static bool copy_out(int device, void *host, const void *target, size_t bytes) {
  return omp_target_memcpy(host, target, bytes, 0, 0, omp_get_initial_device(), device) == 0;
}

#endif

#define KERNEL_ADDRESS(constant, name) tally_kernel_##name,

__attribute__((visibility("default"))) const tally_module tally_module_table = {
    .version = TALLY_MODULE_VERSION,
    .images = TALLY_GPU_IMAGES,
    .start = start,
    .probe = tally_kernel_probe,
    .allocate = allocate,
    .release = release,
    .copy_in = copy_in,
    .copy_out = copy_out,
    .kernels = {TALLY_KERNELS(KERNEL_ADDRESS)},
    .portable = tally_kernel_portable,
};
