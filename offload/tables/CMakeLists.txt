target_sources(tally_objects PRIVATE axes.c delivery.c division.c keys.c program.c run.c)
tally_add_module_source(kernels/axes.c)
tally_add_module_source(kernels/cells.c)
tally_add_module_source(kernels/keys.c)
