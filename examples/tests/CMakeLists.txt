function(add_example_test test program)
  add_test(NAME examples/${test}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${test} $<TARGET_FILE:${program}>)
  set_tests_properties(examples/${test} PROPERTIES LABELS example)
endfunction()

add_executable(tally-demo-skewed skew.c)
target_link_libraries(tally-demo-skewed PRIVATE tally_demo_objects)
target_link_options(tally-demo-skewed PRIVATE
  LINKER:--wrap=tally_context_create,--wrap=tally_result_read)

add_example_test(first tally-example-first)
add_example_test(amr tally-example-amr)
add_example_test(kmeans tally-example-kmeans)
add_example_test(staggered tally-example-staggered)
add_example_test(tracks tally-example-tracks)
add_example_test(demo_default tally-demo)
add_example_test(demo_plan_files tally-demo)
add_example_test(demo_bad_input tally-demo)
add_example_test(demo_on_emu tally-demo)
add_example_test(demo_disagreement tally-demo-skewed)
add_example_test(kmeans_on_emu tally-example-kmeans)
add_example_test(staggered_on_emu tally-example-staggered)
if(NOT TARGET tally_emu)
  set_tests_properties(examples/demo_on_emu examples/demo_disagreement examples/kmeans_on_emu
                       examples/staggered_on_emu PROPERTIES DISABLED ON)
endif()

foreach(example first amr kmeans staggered tracks)
  add_example_test(${example}_on_gpusim tally-example-${example})
  tally_run_on_gpusim(examples/${example}_on_gpusim)
endforeach()

if(TARGET tally-example-hierarchy)
  add_test(NAME examples/hierarchy COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/hierarchy
    $<TARGET_FILE:tally-example-hierarchy> ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 5)
  tally_set_mpi_test(examples/hierarchy)
endif()

include(TallySciPy)
if(TARGET tally-example-landau AND TALLY_SCIPY_PYTHON)
  add_test(NAME examples/landau COMMAND ${TALLY_SCIPY_PYTHON} -B
    ${CMAKE_CURRENT_SOURCE_DIR}/../landau/theory.py
    ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:tally-example-landau>)
  tally_set_mpi_test(examples/landau)
  set_tests_properties(examples/landau PROPERTIES SKIP_RETURN_CODE 77)
endif()
