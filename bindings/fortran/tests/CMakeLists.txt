if(CMAKE_Fortran_COMPILER_ID STREQUAL "GNU")
  add_compile_options($<$<COMPILE_LANGUAGE:Fortran>:-Wno-compare-reals>) # the sums are exact
endif()
set(environment OMP_WAIT_POLICY=passive KMP_BLOCKTIME=0)

add_library(tally_fortran_checks STATIC checks.f90)
target_link_libraries(tally_fortran_checks PUBLIC tally_fortran)

add_executable(tally-fortran-tests
  main.f90 test_lookups.f90 test_meshes.f90 test_objects.f90 test_steps.f90 test_tables.f90
  test_recorder.f90 test_views.f90)
target_link_libraries(tally-fortran-tests PRIVATE tally_fortran_checks)
add_dependencies(tally-fortran-tests tally_modules)
foreach(target cpu emu)
  if(target STREQUAL "cpu" OR TALLY_HAVE_EMU)
    add_test(NAME fortran.${target} COMMAND tally-fortran-tests)
    set_tests_properties(fortran.${target} PROPERTIES
      ENVIRONMENT "${environment};TALLY_TARGET=${target}")
  endif()
endforeach()
add_test(NAME fortran.gpusim COMMAND tally-fortran-tests)
set_tests_properties(fortran.gpusim PROPERTIES ENVIRONMENT "${environment};TALLY_TARGET=gpu")
tally_run_on_gpusim(fortran.gpusim)

add_test(NAME fortran.example COMMAND tally-example-guard-cells)
set_tests_properties(fortran.example PROPERTIES ENVIRONMENT "${environment}" PASS_REGULAR_EXPRESSION
  "^mass 2.8000, dt 0.03125 in block 2 at 11 3 5\nplane 11 moves at 0.046875\n$")

if(TARGET tally_fortran_mpi)
  find_package(MPI QUIET COMPONENTS Fortran)
endif()
if(MPI_Fortran_HAVE_F08_MODULE AND TARGET tally_fortran_mpi)
  add_executable(tally-fortran-mpi-tests ranks.f90)
  target_link_libraries(tally-fortran-mpi-tests PRIVATE
    tally_fortran_checks tally_fortran_mpi MPI::MPI_Fortran)
  add_test(NAME fortran.mpi COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2
                                    $<TARGET_FILE:tally-fortran-mpi-tests>)
  tally_set_mpi_test(fortran.mpi)
endif()

# These two read the C headers afresh, so they notice whatever the modules lack.
find_program(TALLY_FORTRAN_PYTHON python3)
if(TALLY_FORTRAN_PYTHON)
  set(generate ${CMAKE_CURRENT_SOURCE_DIR}/../generate.py)
  add_test(NAME fortran.complete COMMAND ${TALLY_FORTRAN_PYTHON} ${generate} --check)

  file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/tally/*.h)
  add_custom_command(OUTPUT layouts.c layouts.inc DEPENDS ${generate} ${headers}
    COMMAND ${TALLY_FORTRAN_PYTHON} ${generate} --layouts ${CMAKE_CURRENT_BINARY_DIR} VERBATIM)
  add_executable(tally-fortran-layouts layouts.f90 ${CMAKE_CURRENT_BINARY_DIR}/layouts.c)
  target_include_directories(tally-fortran-layouts PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(tally-fortran-layouts PRIVATE tally_fortran)
  add_test(NAME fortran.layouts COMMAND tally-fortran-layouts)
endif()
