/* Runs a check under each strategy that the target has for keys. */
#ifndef TEST_KEYS_STRATEGIES_H
#define TEST_KEYS_STRATEGIES_H

#include "support/harness.h"

/* test_context_forcing, which also makes the strategy the one that NOTE_CASE names. */
tally_context *context_forced(const char *strategy, const tally_context_options *options);

/* The same on a made-up CPU, whose L2 of 16 KiB lets small data reach its thresholds. On other
 * targets it skips the test. */
tally_context *small_machine(const char *strategy, int32_t threads);

/* The first context chooses for itself. What each check made is released after it. */
void each_strategy(void (*check)(tally_context *context));
void each_matrix_strategy(void (*check)(tally_context *context));

/* Like test_note, after the name of the strategy in hand. */
#define NOTE_CASE(...) test_note("strategy '%s': %s", current_strategy(), test_format(__VA_ARGS__))
const char *current_strategy(void);

/* Read an output of a table, into memory that was poisoned first. */
double *read_reals(tally_result *result, const char *name);
int64_t *read_integers(tally_result *result, const char *name);

enum { POISON = 0xa5 };

/* Poisoned memory on the context's target. */
void *poisoned(tally_context *context, int64_t bytes);
bool is_poison(const void *memory, int64_t bytes);

#endif
