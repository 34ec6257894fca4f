target_sources(tally_objects PRIVATE finish.c refuse.c wide.c)
