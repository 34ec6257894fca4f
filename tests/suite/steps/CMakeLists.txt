target_sources(tally_suite PRIVATE arguments.c arrays.c contracts.c map.c overlap.c scan.c select.c)
