# What the tests need to run under qemu-user.
if(NOT TALLY_AARCH64_SYSROOT)
  return()
endif()
target_sources(tally_test_support PRIVATE runner.c)
target_compile_definitions(tally_test_support PUBLIC TEST_EMULATED)
