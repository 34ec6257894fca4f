target_sources(tally_suite PRIVATE
  answers.c bad_keys.c bins.c bounds.c choice.c contracts.c language.c matrices.c reference.c
  results.c ranges.c sample.c strategies.c)
