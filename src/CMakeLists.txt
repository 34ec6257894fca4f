target_sources(tally_objects PRIVATE
  arena.c blocks.c call.c context.c error.c evaluate.c exchange.c loop.c names.c pack.c plan.c program.c read.c
  reduce.c requirements.c residence.c result.c schema.c strategy.c targets.c
  hausdorff/call.c hausdorff/points.c hausdorff/progress.c hausdorff/rescale.c hausdorff/tree.c
  language/bind.c language/bins.c language/compiler.c language/functions.c language/integers.c
  language/keys.c language/lexer.c language/misreadings.c language/operators.c language/parser.c
  language/reductions.c language/synonyms.c language/syntax.c language/term.c
  planner/accumulators.c planner/assemble.c planner/evaluation.c planner/graph.c planner/panels.c
  planner/bounds.c planner/integers.c planner/pass.c planner/signature.c
  tables/deliver.c tables/destination.c tables/grid.c tables/into.c tables/order.c
  tables/overlap.c workspace.c)
target_compile_definitions(tally_objects PRIVATE TALLY_VERSION="${PROJECT_VERSION}")
tally_add_subdirectories()
