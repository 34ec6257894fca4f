target_sources(tally_objects PRIVATE backend.c)
