# The choice of a GPU, as far as it needs no driver.
tally_add_test_program(tally-driverless-tests LIBRARY tally_objects SOURCES absence.c nearest.c)
tally_add_test(device.driverless PROGRAM tally-driverless-tests)
