/* One case of every call that computes, for the contracts that all of them share. */
#ifndef TEST_CALLS_H
#define TEST_CALLS_H

#include "support/harness.h"

typedef struct test_call test_call;

int test_call_kinds(void);

/* Prepares a call on 240 elements, and makes it the note of any failure. Its data and outputs are
 * on the context's target, or in host memory. */
test_call *test_call_create(tally_context *context, int kind, bool on_host);

/* The same with hundreds of tiles, which on the CPU is enough for two threads. */
test_call *test_call_create_large(tally_context *context, int kind, bool on_host);

/* The elements that one call adds to the context's statistics. */
int64_t test_call_elements(const test_call *call);

/* It calls nothing but Tally, and starts from an empty result. */
tally_status test_call_make(test_call *call, tally_error *error);

/* A hash of all that the call may write. It is the same on every target. */
uint64_t test_call_outputs(const test_call *call);

#endif
