tally_add_module_source(general.c)
tally_add_module_source(lean.c)
