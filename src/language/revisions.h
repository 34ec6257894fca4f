/* The presets' lines that have changed since results were packed in format 1. A packed result is
 * recognised by its plan's text, so opening one needs the text as it was. */
#ifndef TALLY_LANGUAGE_REVISIONS_H
#define TALLY_LANGUAGE_REVISIONS_H

#include "planner/compiler.h"

/* Returns `text` with each such line as it was then, or NULL if it has none. */
const char *tally_text_of_format_1(tally_compiler *compiler, const char *text);

#endif
