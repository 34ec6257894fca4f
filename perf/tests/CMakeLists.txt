# These check results and messages, and never a time.
add_library(tally_faulty_peer MODULE faulty_peer.c)
target_include_directories(tally_faulty_peer PRIVATE .. ${PROJECT_SOURCE_DIR}/include)

function(add_bench_test test)
  add_test(NAME bench/${test}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${test} $<TARGET_FILE:tally-bench> ${ARGN})
  set_tests_properties(bench/${test} PROPERTIES LABELS bench SKIP_RETURN_CODE 77)
endfunction()

add_bench_test(cpu)
add_bench_test(amrex)
add_bench_test(emu)
add_bench_test(gpusim)
tally_run_on_gpusim(bench/gpusim)
add_bench_test(options)
add_bench_test(sizes)
add_bench_test(python_peers)
add_bench_test(batch)
add_bench_test(wrong_results $<TARGET_FILE:tally_faulty_peer>)
if(NOT TARGET tally_emu)
  set_tests_properties(bench/emu PROPERTIES DISABLED ON)
endif()
if(TARGET tally-bench-mpi)
  add_bench_test(ranks ${MPIEXEC_EXECUTABLE} ${MPIEXEC_PREFLAGS} ${MPIEXEC_NUMPROC_FLAG})
  tally_set_mpi_test(bench/ranks)
endif()

# The tools are the same in every build, and under a sanitizer would only run more slowly.
find_package(Python3 QUIET COMPONENTS Interpreter)
if(Python3_FOUND AND NOT TALLY_SANITIZE)
  foreach(group Results Files Builds Table Report)
    string(TOLOWER bench/${group} test)
    add_test(NAME ${test} COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/tools_test.py
                                  $<TARGET_FILE:tally-bench> ${group})
    set_tests_properties(${test} PROPERTIES LABELS bench SKIP_REGULAR_EXPRESSION "OK .skipped")
  endforeach()
endif()

add_executable(tally_bench_statistics_test statistics_test.c ../harness/statistics.c)
target_include_directories(tally_bench_statistics_test PRIVATE .. ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(tally_bench_statistics_test PRIVATE m)
add_test(NAME bench/statistics COMMAND tally_bench_statistics_test)
set_tests_properties(bench/statistics PROPERTIES LABELS bench)
