target_sources(tally_suite PRIVATE arguments.c contracts.c map.c overlap.c scan.c select.c
  settings.c)
