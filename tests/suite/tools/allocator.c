#include "allocator.h"

#include "tally.h"

#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

/* The sanitizers allocate before they can run instrumented code. */
#ifdef __clang__
#define UNINSTRUMENTED __attribute__((disable_sanitizer_instrumentation))
#else
#define UNINSTRUMENTED __attribute__((no_sanitize("address", "thread", "undefined")))
#endif
#define CALLER ((uintptr_t)__builtin_return_address(0))

/* The real allocator: a sanitizer's if there is one, and otherwise glibc's. */
void *libc_malloc(size_t size) __asm__("__libc_malloc");
void *libc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *libc_realloc(void *memory, size_t size) __asm__("__libc_realloc");
void *libc_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");
__attribute__((weak)) void *checked_malloc(size_t size) __asm__("__interceptor_malloc");
__attribute__((weak)) void *checked_calloc(size_t count,
                                           size_t size) __asm__("__interceptor_calloc");
__attribute__((weak)) void *checked_realloc(void *memory,
                                            size_t size) __asm__("__interceptor_realloc");
__attribute__((weak)) void *
checked_aligned_alloc(size_t alignment, size_t size) __asm__("__interceptor_aligned_alloc");
__attribute__((weak)) void *checked_memalign(size_t alignment,
                                             size_t size) __asm__("__interceptor_memalign");

enum { MOST_SEGMENTS = 16 };

static struct {
  uintptr_t begin, bytes;
} segments[MOST_SEGMENTS];   /* of Tally's code */
static atomic_int nsegments; /* 0 unless watching */
static _Atomic int64_t attempts, refused_attempt;

/* Tally is the object that holds its API, and any module of its own that is loaded. */
static int add_segments(struct dl_phdr_info *object, size_t size, void *count) {
  (void)size;
  int *found = count;
  const bool named = strncmp(basename(object->dlpi_name), "libtally", strlen("libtally")) == 0;
  for (int h = 0; h < object->dlpi_phnum && *found < MOST_SEGMENTS; h++) {
    const ElfW(Phdr) *header = &object->dlpi_phdr[h];
    if (header->p_type != PT_LOAD || !(header->p_flags & PF_X)) continue;
    const uintptr_t begin = object->dlpi_addr + header->p_vaddr;
    if (!named && (uintptr_t)tally_version - begin >= header->p_memsz) continue;
    segments[*found].begin = begin;
    segments[(*found)++].bytes = header->p_memsz;
  }
  return 0;
}

void allocator_watch(int64_t refused) {
  int found = 0;
  dl_iterate_phdr(add_segments, &found);
  attempts = 0;
  refused_attempt = refused;
  nsegments = found;
}

int64_t allocator_unwatch(void) {
  nsegments = 0;
  return attempts;
}

UNINSTRUMENTED static bool refuses(uintptr_t caller) {
  for (int s = 0; s < nsegments; s++)
    if (caller - segments[s].begin < segments[s].bytes) return ++attempts == refused_attempt;
  return false;
}

UNINSTRUMENTED void *malloc(size_t size) {
  if (refuses(CALLER)) return NULL;
  return checked_malloc ? checked_malloc(size) : libc_malloc(size);
}

UNINSTRUMENTED void *calloc(size_t count, size_t size) {
  if (refuses(CALLER)) return NULL;
  return checked_calloc ? checked_calloc(count, size) : libc_calloc(count, size);
}

UNINSTRUMENTED void *realloc(void *memory, size_t size) {
  if (refuses(CALLER)) return NULL;
  return checked_realloc ? checked_realloc(memory, size) : libc_realloc(memory, size);
}

UNINSTRUMENTED void *aligned_alloc(size_t alignment, size_t size) {
  if (refuses(CALLER)) return NULL;
  return checked_aligned_alloc ? checked_aligned_alloc(alignment, size)
                               : libc_memalign(alignment, size);
}

UNINSTRUMENTED int posix_memalign(void **memory, size_t alignment, size_t size) {
  if (refuses(CALLER)) return ENOMEM;
  void *block =
      checked_memalign ? checked_memalign(alignment, size) : libc_memalign(alignment, size);
  if (!block) return ENOMEM;
  *memory = block;
  return 0;
}
