target_sources(tally_suite PRIVATE answers.c arrays.c contracts.c extremes.c field.c memory.c)
