target_sources(tally_objects PRIVATE prepare.c records.c run.c transfer.c)
tally_add_module_source(kernels/steps.c)
