include(TallyAmrex)
if(NOT TARGET tally_conda_amrex)
  add_test(NAME amrex COMMAND sh -c "echo 'Skipped: no AMReX (perf/install-peers)'; exit 77")
  set_tests_properties(amrex PROPERTIES LABELS amrex SKIP_RETURN_CODE 77)
  return()
endif()

add_executable(tally-amrex-tests beam.cpp diagnostics.cpp gathers.cpp main.cpp mesh.cpp parser.cpp particles.cpp)
add_executable(tally-example-amrex ../example.cpp)
set(programs tally-amrex-tests tally-example-amrex)
if(TARGET tally_mpi)
  add_executable(tally-amrex-mpi-tests ranks.cpp)
  target_link_libraries(tally-amrex-mpi-tests PRIVATE Tally::mpi)
  list(APPEND programs tally-amrex-mpi-tests)
  add_test(NAME amrex.mpi COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2
                                  $<TARGET_FILE:tally-amrex-mpi-tests>)
  tally_set_mpi_test(amrex.mpi)
endif()
foreach(program ${programs})
  target_link_libraries(${program} PRIVATE Tally::amrex tally_conda_amrex
                        -Wl,${TALLY_AMREX_ROOT}/lib/libstdc++.so.6)
  # AMReX's templates are slow to compile, so they are parsed once and not optimised.
  set_target_properties(${program} PROPERTIES UNITY_BUILD ON)
  target_compile_options(${program} PRIVATE -O0)
  add_dependencies(${program} tally_modules)
endforeach()

set(targets cpu)
if(TALLY_HAVE_EMU)
  list(APPEND targets emu)
endif()
foreach(target ${targets})
  add_test(NAME amrex.${target} COMMAND tally-amrex-tests ${CMAKE_CURRENT_SOURCE_DIR}/impactx-beam.txt)
  set_tests_properties(amrex.${target} PROPERTIES LABELS amrex
    ENVIRONMENT "TALLY_TARGET=${target};OMP_WAIT_POLICY=passive;KMP_BLOCKTIME=0")
endforeach()
add_test(NAME amrex.example COMMAND tally-example-amrex)
set_tests_properties(amrex.example PROPERTIES LABELS amrex ENVIRONMENT OMP_WAIT_POLICY=passive
  PASS_REGULAR_EXPRESSION "mass 1.125, densest on level 1 in cell \\(8,8,8\\)")
