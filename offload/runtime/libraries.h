/* The shared libraries that this process holds, and functions taken from them at run time. */
#ifndef TALLY_OFFLOAD_RUNTIME_LIBRARIES_H
#define TALLY_OFFLOAD_RUNTIME_LIBRARIES_H

#include <stdbool.h>
#include <stddef.h>

/* The path of the library that was loaded after `number` others, or NULL. */
const char *tally_library_path(int number);

/* The path of a loaded library whose file name starts so, or NULL. */
const char *tally_library_named(const char *prefix);

/* LLVM loads the kernels of emu from a temporary file, and never removes it. This does, once they
 * are loaded. */
void tally_remove_image_files(void);

/* The handle of a library with this path or soname, if it is loaded already. It then stays. */
void *tally_library_if_loaded(const char *name);

/* Loads a library for good, as a driver that starts threads must be. NULL on failure. */
void *tally_library_load(const char *name);

typedef struct tally_import {
  const char *symbol;
  void *function; /* the address of the pointer that receives it */
} tally_import;

/* Functions of a library that the process may or may not hold. The last two fields start as 0. */
typedef struct tally_imports {
  const char *library;      /* its soname, or the start of its file name */
  const tally_import *list; /* ends with a NULL symbol */
  _Atomic bool bound;
  _Atomic unsigned long long searched_at; /* the count of loads when it was last not found */
} tally_imports;

/* Sets the pointers if the library is loaded and has every function, and returns whether it does.
 * It loads nothing, and is cheap to repeat. */
bool tally_imports_bind(tally_imports *imports);

#endif
