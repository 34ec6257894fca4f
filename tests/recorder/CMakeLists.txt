tally_add_test_program(tally-recorder-tests
  SOURCES fixture.c faults.c restarts.c rows.c sources.c ../suite/tools/allocator.c)
# ThreadSanitizer understands OpenMP's barriers only if the program's run path leads to Archer.
target_link_libraries(tally-recorder-tests PRIVATE OpenMP::OpenMP_C)
set(locales LOCPATH=${CMAKE_CURRENT_BINARY_DIR}/../suite/locales)
tally_add_test(recorder PROGRAM tally-recorder-tests ENVIRONMENT ${locales})
tally_add_test(recorder.emu PROGRAM tally-recorder-tests TARGET emu ARGUMENTS --filter "rows/a_file_*")

include(TallySciPy)
if(TALLY_SCIPY_PYTHON AND BUILD_SHARED_LIBS AND NOT TALLY_SANITIZE)
  add_executable(tally-recorder-echo echo.c)
  target_link_libraries(tally-recorder-echo PRIVATE tally)
  add_test(NAME recorder.pandas COMMAND ${TALLY_SCIPY_PYTHON} -B
    ${CMAKE_CURRENT_SOURCE_DIR}/read_back.py $<TARGET_FILE:tally-recorder-echo>)
  set_tests_properties(recorder.pandas PROPERTIES
    ENVIRONMENT "${TALLY_TEST_ENVIRONMENT};${locales}" SKIP_RETURN_CODE 77)
endif()
