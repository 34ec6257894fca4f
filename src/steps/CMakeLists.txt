target_sources(tally_objects PRIVATE call.c job.c loops.c overlap.c writes.c)
