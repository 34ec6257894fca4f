target_sources(tally_suite PRIVATE
  answers.c bad_keys.c bins.c bounds.c choice.c contracts.c edges.c language.c large_tables.c
  matrices.c results.c ranges.c strategies.c)
