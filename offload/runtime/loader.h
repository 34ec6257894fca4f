/* Finds and loads an offload module. Loading brings in LLVM's libraries, and is never undone. */
#ifndef TALLY_OFFLOAD_RUNTIME_LOADER_H
#define TALLY_OFFLOAD_RUNTIME_LOADER_H

#include "offload/interface/module.h"

#include <limits.h>

typedef struct tally_module_file {
  bool emu;
  char folder[PATH_MAX];
  char path[PATH_MAX];
} tally_module_file;

/* This loads nothing. */
tally_status tally_module_find(bool emu, tally_module_file *file, tally_error *error);

tally_status tally_module_load(const tally_module_file *file, const tally_module **module,
                               tally_error *error);

#endif
