target_sources(tally_suite PRIVATE levels.c neighbours.c)
