#ifndef DEMO_REPORT_H
#define DEMO_REPORT_H

#include "simulation.h"

#include <stdbool.h>

/* How some outputs evolve: those in the NULL-terminated `names`, or if that is NULL the first few.
 */
void print_history(const tally_plan *plan, const simulation *record, const char *const *names);

/* Every output after the last turn, with a column for each target. */
void print_outputs(const tally_plan *plan, const simulation *records, int count);

void print_throughput(const simulation *records, int count);

/* Compares the other targets with the first, and returns whether they all agree with it. */
bool print_agreement(const tally_plan *plan, const simulation *records, int count);

#endif
