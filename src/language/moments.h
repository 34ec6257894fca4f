/* The reductions that are moments, for the table in reductions.c. */
#ifndef TALLY_LANGUAGE_MOMENTS_H
#define TALLY_LANGUAGE_MOMENTS_H

#include "language/term.h"

tally_term tally_apply_mean(const tally_application *call);
tally_term tally_apply_var(const tally_application *call);
tally_term tally_apply_std(const tally_application *call);
tally_term tally_apply_cov(const tally_application *call);
tally_term tally_apply_corr(const tally_application *call);
tally_term tally_apply_moment(const tally_application *call);
tally_term tally_apply_skew(const tally_application *call);
tally_term tally_apply_kurtosis(const tally_application *call);

/* ---- What they need of reductions.c ---- */

/* The node of the condition that selects the call's elements, or TALLY_NONE. */
int32_t tally_reduction_mask(const tally_application *call);

/* The reading of the number of those elements. */
int32_t tally_reduction_count(const tally_application *call);

#endif
