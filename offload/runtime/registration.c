/* As it starts, a runtime like LLVM's registers itself in a file that is named after the process,
 * and aborts with "OMP: Error #15" if it finds another's there (__kmp_register_library_startup in
 * kmp_runtime.cpp). Older ones use an environment variable, which the newer ones do not read. */
#include "offload/runtime/registration.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A runtime uses the first of these that it can write to. */
static const char *const folders[] = {"/dev/shm", "/tmp"};
enum { NFOLDERS = sizeof folders / sizeof *folders };

typedef struct registration {
  char path[64], aside[80];
  bool moved; /* another runtime's file is at `aside` */
  bool clear; /* no file is at `path` */
} registration;

static registration set_aside(const char *folder) {
  registration file = {0};
  snprintf(file.path, sizeof file.path, "%s/__KMP_REGISTERED_LIB_%d_%d", folder, (int)getpid(),
           (int)getuid());
  snprintf(file.aside, sizeof file.aside, "%s.tally", file.path);
  file.moved = rename(file.path, file.aside) == 0;
  file.clear = file.moved || (errno == ENOENT && access(folder, W_OK) == 0);
  return file;
}

void tally_start_unregistered(int (*start)(void)) {
  registration files[NFOLDERS];
  bool hidden = false;
  for (int f = 0; f < NFOLDERS; f++) {
    files[f] = set_aside(folders[f]);
    hidden = hidden || files[f].clear;
  }
  /* With no folder to write to, the newer runtimes register in the environment too. */
  if (!hidden) setenv("KMP_DUPLICATE_LIB_OK", "true", true);
  start();
  for (const registration *file = files; file < files + NFOLDERS; file++) {
    const bool restored = file->moved && rename(file->aside, file->path) == 0;
    if (file->clear && !restored) unlink(file->path);
  }
}
