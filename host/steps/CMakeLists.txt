target_sources(tally_objects PRIVATE bricks.c evaluate.c map.c run.c scan.c select.c store.c tiles.c)
tally_add_kernel_source(kernels/table.c)
