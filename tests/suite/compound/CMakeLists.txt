target_sources(tally_suite PRIVATE groups.c mistakes.c particles.c quantiles.c results.c stages.c)
