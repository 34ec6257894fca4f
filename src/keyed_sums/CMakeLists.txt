target_sources(tally_objects PRIVATE call.c plans.c)
