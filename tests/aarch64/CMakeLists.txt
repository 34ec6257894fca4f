# What the tests need to run under qemu-user.
if(NOT TALLY_AARCH64_SYSROOT)
  return()
endif()
target_sources(tally_test_support PRIVATE runner.c)
# The runs are small, and would not repay the time to optimise the tests further.
target_compile_options(tally_test_support PUBLIC -O1)
target_compile_definitions(tally_test_support PUBLIC TEST_EMULATED)
