/* Resolves the names of a syntax tree, and builds its graph. */
#ifndef TALLY_LANGUAGE_BIND_H
#define TALLY_LANGUAGE_BIND_H

#include "language/syntax.h"
#include "planner/assemble.h"

tally_outputs tally_bind(tally_graph *graph, const tally_syntax *syntax);

#endif
