#include "device/fault.h"

#include "device/team.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

void gpusim_fault(const char *format, ...) {
  const gpusim_place *place = &gpusim_running;
  char message[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  fprintf(stderr, "gpusim: %s\n", message);
  if (place->launch)
    fprintf(stderr, "  in %s, with %d teams of %d threads\n", place->launch->kernel->name,
            place->launch->teams, place->launch->threads);
  if (place->launch && place->line)
    fprintf(stderr, "  by thread %d of team %d, at %s:%d\n", place->thread, place->team,
            place->launch->image->listing, place->line);
  abort();
}

void *gpusim_resize(void *memory, size_t old_bytes, size_t bytes) {
  char *resized = realloc(memory, bytes);
  if (!resized) gpusim_fault("the host has no memory for %zu bytes", bytes);
  memset(resized + old_bytes, 0, bytes - old_bytes);
  return resized;
}

void *gpusim_map(size_t bytes) {
  void *pages =
      mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) gpusim_fault("the host has no address space for %zu bytes", bytes);
  return pages;
}
