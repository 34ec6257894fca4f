/* Puts the mocks in place. Each test is a process of its own, so nothing has to be undone. */
#ifndef TEST_OFFLOAD_SETUP_H
#define TEST_OFFLOAD_SETUP_H

#include "../compare.h"
#include "mock.h"

/* Loads one of the mock libraries, which then answers to its soname. */
void *mock_load(const char *file);

/* Makes Tally look for its modules in this folder of the mocks. */
void mock_modules(const char *folder);

/* The driver, under both its names, and the watching module. */
mock_node *mock_install(int gpus);

tally_context *mock_context(const char *target);

#endif
