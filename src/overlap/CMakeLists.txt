target_sources(tally_objects PRIVATE lattice.c sieve.c)
