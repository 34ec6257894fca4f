/* Refuses text that has a meaning here, but was more likely written with C's or NumPy's in mind.
 * `terms` has one for each expression, and those of the operands are bound. */
#ifndef TALLY_LANGUAGE_MISREADINGS_H
#define TALLY_LANGUAGE_MISREADINGS_H

#include "language/term.h"

void tally_check_application(const tally_graph *graph, const tally_syntax *syntax,
                             const tally_term *terms, const tally_expression *application);

/* For a definition that is no output, and that nothing uses. */
void tally_check_unused(const tally_graph *graph, const tally_syntax *syntax,
                        const tally_term *terms, const tally_statement *definition);

#endif
