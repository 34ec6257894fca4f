/* The fingerprint by which a packed result recognises its plan. */
#ifndef TALLY_LANGUAGE_SIGNATURE_H
#define TALLY_LANGUAGE_SIGNATURE_H

#include "language/syntax.h"
#include "plan/plan.h"

/* Sets the signatures of an assembled plan. */
void tally_sign_plan(tally_plan *plan, const tally_syntax *syntax, const tally_schema *schema);

#endif
