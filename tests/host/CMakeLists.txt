tally_add_test_program(tally-host-tests LIBRARY tally_objects
  SOURCES division_test.c quota_test.c share_test.c threads_test.c topology_test.c)
tally_add_test(host PROGRAM tally-host-tests)
