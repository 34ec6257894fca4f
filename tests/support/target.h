/* The target under test. */
#ifndef TEST_TARGET_H
#define TEST_TARGET_H

#include "tally.h"

#include <stdbool.h>

const char *test_target(void);
bool test_on_cpu(void);
bool test_on_emu(void);

/* Asks the processor, not Tally, so that an instruction set that is wrongly refused is a failure.
 */
bool test_machine_has(const char *isa);

/* Whether tests cut their sizes: on `emu`, where a call starts hundreds of threads and costs
 * milliseconds, and wherever TALLY_TEST_SMALL is set. */
bool test_is_small(void);
int64_t test_scale(int64_t usual, int64_t small);

/* A context on the target under test, or on the one named. `options` may be NULL. */
tally_context *test_context(const tally_context_options *options);
tally_context *test_context_on(const char *target, const tally_context_options *options);

/* A context that is created while TALLY_STRATEGY is `strategy`. "" leaves the variable as it is. */
tally_context *test_context_forcing(const char *strategy, const tally_context_options *options);

tally_context_info test_info(const tally_context *context);
tally_statistics test_statistics(const tally_context *context);

/* A copy on the context's target, aligned to 64 bytes, in memory of kind test_info().memory. */
void *test_upload(tally_context *context, const void *host, int64_t bytes);

/* A copy on the host of memory on the context's target. */
void *test_download(tally_context *context, const void *memory, int64_t bytes);

/* tally_reduce, which must succeed, and must have run on the device if the context has one. */
void test_reduce(tally_context *context, const tally_blocks *blocks, const tally_value *params,
                 tally_result *result);

#endif
