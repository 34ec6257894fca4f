target_sources(tally_objects PRIVATE call.c job.c lattice.c loops.c overlap.c sieve.c writes.c)
