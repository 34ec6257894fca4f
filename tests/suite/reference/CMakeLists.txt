target_sources(tally_suite PRIVATE answer.c arrays.c check.c dataset.c expression.c parser.c)
