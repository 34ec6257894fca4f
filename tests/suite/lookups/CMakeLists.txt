target_sources(tally_suite PRIVATE answers.c contracts.c faults.c particles.c)
