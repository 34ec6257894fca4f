/* The few lines that differ between GPUs and emu. Everything else in the kernels is common code,
 * which the tests run on emu. */
#ifndef TALLY_OFFLOAD_KERNELS_HARDWARE_H
#define TALLY_OFFLOAD_KERNELS_HARDWARE_H

#include "base/fpstate.h"
#include "ops/word.h"

#include <omp.h>
#include <sched.h>

#define TALLY_PRAGMA(text) _Pragma(#text)

/* A clause that limits a kernel's registers, so that `teams` of it fit one multiprocessor. It
 * declares one large team instead, because Clang 19 drops the second argument of launch_bounds. */
#ifdef TALLY_MODULE_GPU
#define TALLY_LAUNCH_BOUNDS(threads, teams)                                                        \
  ompx_attribute(__attribute__((launch_bounds((threads) * (teams)))))
#else
#define TALLY_LAUNCH_BOUNDS(threads, teams)
#endif

#if defined(__NVPTX__) || defined(__AMDGPU__)

#define TALLY_TEAM_MEMORY(variable)                                                                \
  TALLY_PRAGMA(omp allocate(variable) allocator(omp_pteam_mem_alloc))

#else

/* The host has no such allocator, and warns. There, the first thread's stack is shared. */
#define TALLY_TEAM_MEMORY(variable)

#endif

/* Whether this compilation needs the kernels' bodies. The GPU module's host code would run one only
 * if a launch had failed, and must not follow device pointers then. */
#if defined(TALLY_MODULE_GPU) && !defined(__NVPTX__) && !defined(__AMDGPU__)
enum { RUNS_KERNELS = false };
#else
enum { RUNS_KERNELS = true };
#endif

/* Before sm_90, NVIDIA's assembler needs a few more registers for the same code. */
#if defined(__NVPTX__) && defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900
#define FEWER_REGISTERS true
#else
#define FEWER_REGISTERS false
#endif

/* 16 aligned bytes, which a GPU moves with one instruction. */
typedef int32_t __attribute__((vector_size(16), may_alias)) int32_quad;
typedef int64_t __attribute__((vector_size(16), may_alias)) int64_pair;

/* The same, between memory that is aligned for it and two words of a thread's own. */
TALLY_INLINE void read_pair(tally_word *to, const void *from) {
  const int64_pair pair = *(const int64_pair *)from;
  to[0].integer = pair[0];
  to[1].integer = pair[1];
}

TALLY_INLINE void write_pair(void *to, const tally_word *from) {
  *(int64_pair *)to = (int64_pair){from[0].integer, from[1].integer};
}

/* One access of 1, 4, 8 or 16 bytes. A misaligned one faults on a GPU, and under the sanitizer. */
TALLY_INLINE void copy_aligned(void *to, const void *from, int size) {
  typedef uint32_t __attribute__((may_alias)) any_32;
  typedef uint64_t __attribute__((may_alias)) any_64;
  if (size == 16)
    *(int64_pair *)to = *(const int64_pair *)from;
  else if (size == 8)
    *(any_64 *)to = *(const any_64 *)from;
  else if (size == 4)
    *(any_32 *)to = *(const any_32 *)from;
  else
    *(uint8_t *)to = *(const uint8_t *)from;
}

/* Reads 4 or 8 aligned bytes of device memory. With the address space named, a GPU need not find
 * out whether they are in team memory.
 */
TALLY_INLINE int64_t read_global(uint64_t address, int size) {
#if defined(__NVPTX__) || defined(__AMDGPU__)
#define GLOBAL __attribute__((address_space(1)))
#else
#define GLOBAL
#endif
  typedef uint32_t __attribute__((may_alias)) any_32;
  typedef int64_t __attribute__((may_alias)) any_64;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): views are words
  return size == 4 ? *(const GLOBAL any_32 *)address : *(const GLOBAL any_64 *)address;
#undef GLOBAL
}

/* Copies of 4, 8 or 16 aligned bytes into team memory, which the same thread may read once it has
 * called finish_copies(). They pass through no register, so a whole tile can be in flight. */
#if defined(__NVPTX__) && defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800

enum { HAVE_BACKGROUND_COPIES = true };

typedef uint32_t team_address; /* counts bytes */

TALLY_INLINE team_address team_address_of(void *team) {
  return (uint32_t)(uintptr_t)(__attribute__((address_space(3))) void *)team;
}

TALLY_INLINE void start_copy(team_address to, const void *global, int size) {
  if (size == 16)
    __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(global));
  else if (size == 8)
    __asm__ volatile("cp.async.ca.shared.global [%0], [%1], 8;" ::"r"(to), "l"(global));
  else
    __asm__ volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(global));
}

TALLY_INLINE void finish_copies(void) { __asm__ volatile("cp.async.wait_all;" ::: "memory"); }

#else

#if defined(__NVPTX__) || defined(__AMDGPU__)
enum { HAVE_BACKGROUND_COPIES = false };
#else
enum { HAVE_BACKGROUND_COPIES = true }; /* so that emu runs the code around them */
#endif

typedef char *team_address;

TALLY_INLINE team_address team_address_of(void *team) { return team; }

TALLY_INLINE void start_copy(team_address to, const void *global, int size) {
  copy_aligned(to, global, size);
}

TALLY_INLINE void finish_copies(void) {}

#endif

/* A sanitized emu has no device: its kernels are host code, and stand in for one. */
TALLY_INLINE bool is_on_device(void) {
#ifdef TALLY_MODULE_NO_DEVICE
  return true;
#else
  return !omp_is_initial_device();
#endif
}

/* Returns x, but hides that from the compiler, so that whatever is derived from it is computed
 * here. Otherwise dozens of cheap values are hoisted out of the tile loop and compete with the
 * sinks for registers: the lean whole reduction then needs 194 on sm_90. */
TALLY_INLINE int32_t opaque(int32_t x) {
#if defined(__NVPTX__)
  __asm__ volatile("" : "+r"(x));
#elif defined(__AMDGPU__)
  __asm__ volatile("" : "+v"(x));
#endif
  return x;
}

/* The same for a pointer, so that what it points at is read here and not kept. */
#define OPAQUE(pointer) ((pointer) + opaque(0))

/* Marks one case of a switch, by a constant. If a case only moves registers, the compiler would
 * otherwise make the moves before it branches, for every case and into further registers. */
#define KEEP_CASE(number) __asm__ volatile("" ::"n"(number))

/* ThreadSanitizer is told about `parallel`, but not that a `teams` region starts after the code
 * before it and ends before the code after it. These say so, each with an address of its own. */
#if __has_feature(thread_sanitizer)
#include <sanitizer/tsan_interface.h>
TALLY_INLINE void happens_before(const void *event) { __tsan_release((void *)event); }
TALLY_INLINE void happens_after(const void *event) { __tsan_acquire((void *)event); }
#else
TALLY_INLINE void happens_before(const void *event) { (void)event; }
TALLY_INLINE void happens_after(const void *event) { (void)event; }
#endif

/* A fence: other teams see this thread's earlier accesses to device memory before its later ones.
 * For NVIDIA's GPUs, LLVM 19 drops the memory order of an atomic operation, so that cannot serve.
 */
TALLY_INLINE void flush_memory(void) {
#pragma omp flush
}

/* A word that one team stores while others wait for it. On a GPU these order no other access. */
#if defined(__NVPTX__) || defined(__AMDGPU__)
enum { STORE_ORDER = __ATOMIC_RELAXED, LOAD_ORDER = __ATOMIC_RELAXED };
#else
enum { STORE_ORDER = __ATOMIC_RELEASE, LOAD_ORDER = __ATOMIC_ACQUIRE };
#endif

// NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes to it
TALLY_INLINE void store_for_teams(uint64_t *word, uint64_t value) {
  __atomic_store_n(word, value, STORE_ORDER);
}

TALLY_INLINE uint64_t load_from_teams(const uint64_t *word) {
  return __atomic_load_n(word, LOAD_ORDER);
}

/* Called between two reads of such a word. On emu, the thread that will store it may need this
 * core. */
TALLY_INLINE void pause_briefly(void) {
#if !defined(__NVPTX__) && !defined(__AMDGPU__)
  sched_yield();
#endif
}

/* Fused where the machine has the instruction. */
TALLY_INLINE double multiply_add(double a, double b, double c) {
#pragma STDC FP_CONTRACT ON
  return a * b + c;
}

#endif
