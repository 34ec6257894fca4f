target_sources(tally_objects PRIVATE run.c)
