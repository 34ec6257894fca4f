include(TallyAmrex)
if(NOT TARGET tally_conda_amrex)
  add_test(NAME amrex COMMAND sh -c "echo 'Skipped: no AMReX (perf/install-peers)'; exit 77")
  set_tests_properties(amrex PROPERTIES LABELS amrex SKIP_RETURN_CODE 77)
  return()
endif()

add_executable(tally-amrex-tests beam.cpp diagnostics.cpp gathers.cpp main.cpp mesh.cpp parser.cpp particles.cpp)
add_executable(tally-example-amrex ../example.cpp)
foreach(program tally-amrex-tests tally-example-amrex)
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
