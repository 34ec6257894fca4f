target_sources(tally_objects PRIVATE
  cells.c choose.c feeds.c finish.c load.c merge.c nest.c run.c runs.c split.c strips.c sweeper.c)
tally_add_kernel_source(kernels/table.c)
