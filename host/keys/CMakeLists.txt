target_sources(tally_objects PRIVATE
  blocks.c cells.c choice.c deliver.c matrix.c moments.c panels.c partitioned.c private.c
  run.c scatter.c segments.c sorted.c table.c)
tally_add_kernel_source(kernels/table.c)
