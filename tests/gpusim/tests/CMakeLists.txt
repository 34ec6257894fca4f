# The simulator's own tests.
set(kernels ${CMAKE_CURRENT_BINARY_DIR}/libkernels.so)
tally_add_offload_binary(gpusim_kernels KIND gpu SOURCES kernels.c OUTPUT ${kernels}
  OPTIONS -fopenmp-assume-no-thread-state -fopenmp-assume-no-nested-parallelism)
tally_retarget(gpusim_kernels ${kernels})

add_executable(gpusim-tests main.c gpusim_kernels.o)
target_link_libraries(gpusim-tests PRIVATE tally_gpusim ${kernels})
# LLVM's plugin opens the driver by this name.
file(CREATE_LINK ${PROJECT_BINARY_DIR}/gpusim/libcuda.so.1 ${CMAKE_CURRENT_BINARY_DIR}/libcuda.so
     SYMBOLIC)
set_target_properties(gpusim-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY .)

set(check ${CMAKE_CURRENT_SOURCE_DIR}/check)
foreach(test faults results costs)
  add_test(NAME gpusim.${test} COMMAND ${check} ${test} $<TARGET_FILE:gpusim-tests>)
  set_tests_properties(gpusim.${test} PROPERTIES
    LABELS gpusim ENVIRONMENT LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR})
endforeach()
add_test(NAME gpusim.unknown_code COMMAND ${check} unknown_code
         ${CMAKE_CURRENT_BINARY_DIR}/gpusim_kernels.ll ${llvm}/llvm-as ${retarget})
set_tests_properties(gpusim.unknown_code PROPERTIES LABELS gpusim)
