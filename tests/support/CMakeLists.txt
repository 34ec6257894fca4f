# The harness. It links no Tally, so that each program chooses its own.
add_library(tally_test_support OBJECT
  expect.c libgit2.c main.c objects.c random.c scope.c table.c target.c)
target_include_directories(tally_test_support PUBLIC .. ${PROJECT_SOURCE_DIR}/include)
target_include_directories(tally_test_support PRIVATE ${PROJECT_BINARY_DIR}/offload/generated)
target_compile_definitions(tally_test_support PUBLIC _GNU_SOURCE)
# Expected values must round once per operation, as Tally's do.
target_compile_options(tally_test_support PUBLIC
  "$<$<COMPILE_LANGUAGE:C>:-fno-fast-math;-ffp-contract=off>")
target_link_libraries(tally_test_support PUBLIC PkgConfig::CRITERION m)
if(TALLY_SANITIZE STREQUAL "thread" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_sources(tally_test_support PRIVATE thread_sanitizer.c)
endif()
