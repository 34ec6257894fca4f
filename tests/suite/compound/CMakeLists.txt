target_sources(tally_suite PRIVATE groups.c mistakes.c particles.c passes.c
                                  quantiles.c results.c spread.c stages.c)
