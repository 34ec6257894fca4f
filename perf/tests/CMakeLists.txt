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
add_bench_test(options)
add_bench_test(wrong_results $<TARGET_FILE:tally_faulty_peer>)
if(NOT TARGET tally_emu)
  set_tests_properties(bench/emu PROPERTIES DISABLED ON)
endif()

add_executable(tally_bench_statistics_test statistics_test.c ../harness/statistics.c)
target_include_directories(tally_bench_statistics_test PRIVATE .. ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(tally_bench_statistics_test PRIVATE m)
add_test(NAME bench/statistics COMMAND tally_bench_statistics_test)
set_tests_properties(bench/statistics PROPERTIES LABELS bench)
