# A sanitizer's own memory would not fit the cap.
if(NOT TALLY_SANITIZE)
  add_executable(tally-growth main.c shapes.c)
  target_compile_definitions(tally-growth PRIVATE _GNU_SOURCE)
  target_link_libraries(tally-growth PRIVATE tally)
  add_test(NAME growth COMMAND tally-growth)
  set_tests_properties(growth PROPERTIES ENVIRONMENT "${TALLY_TEST_ENVIRONMENT}" LABELS cpu)
endif()
