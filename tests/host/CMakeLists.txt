tally_add_test_program(tally-host-tests LIBRARY tally_objects
  SOURCES nest_test.c processes_test.c quota_test.c threads_test.c topology_test.c units_test.c)
tally_add_test(host PROGRAM tally-host-tests)

add_executable(tally-process-tests process.c)
target_compile_definitions(tally-process-tests PRIVATE
  _GNU_SOURCE TEST_SANITIZED=$<BOOL:${TALLY_SANITIZE}>)
target_link_libraries(tally-process-tests PRIVATE tally OpenMP::OpenMP_C)
foreach(case fork fork_after_own_region fork_without_threads prepared_fork few_tasks few_addresses
        large_stacks)
  tally_add_test(process.${case} PROGRAM tally-process-tests ARGUMENTS ${case})
endforeach()
set_property(TEST process.large_stacks APPEND PROPERTY ENVIRONMENT OMP_STACKSIZE=100M)
