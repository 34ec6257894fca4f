/* The fingerprint by which a packed result recognises its plan. */
#ifndef TALLY_LANGUAGE_SIGNATURE_H
#define TALLY_LANGUAGE_SIGNATURE_H

#include "language/syntax.h"
#include "plan/plan.h"

tally_hash tally_plan_signature(const tally_plan *plan, const tally_syntax *syntax);

#endif
