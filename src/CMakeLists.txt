target_sources(tally_objects PRIVATE error.c)
