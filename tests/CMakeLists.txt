pkg_check_modules(CRITERION QUIET IMPORTED_TARGET criterion>=2.4)
if(NOT CRITERION_FOUND)
  message(STATUS "Tally: the tests are off, because Criterion 2.4 (libcriterion-dev) was not found")
  return()
endif()

# Idle threads sleep, since the tests start more threads than most machines have cores.
set(TALLY_TEST_ENVIRONMENT OMP_WAIT_POLICY=passive KMP_BLOCKTIME=0)
# hwloc's plugins, which MPI brings along, slow the start of each test, and one of them leaks.
list(APPEND TALLY_TEST_ENVIRONMENT HWLOC_PLUGINS_PATH=)
# The host plugin's teams default to one thread, which would hide every race.
set(TALLY_EMU_ENVIRONMENT OMP_NUM_THREADS=64 KMP_TEAMS_THREAD_LIMIT=1024)
# With far more threads than cores, barriers without a tree take a quarter less time.
list(APPEND TALLY_EMU_ENVIRONMENT
  KMP_FORKJOIN_BARRIER_PATTERN=linear,linear KMP_PLAIN_BARRIER_PATTERN=linear,linear)

add_subdirectory(support)
add_subdirectory(aarch64)

# tally_add_test_program(<program> SOURCES <file>... [LIBRARY <target>])
#
# Builds Criterion tests with the harness. LIBRARY defaults to `tally`; tests of internals name
# `tally_objects`.
function(tally_add_test_program program)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" LIBRARY SOURCES)
  if(NOT arg_LIBRARY)
    set(arg_LIBRARY tally)
  endif()
  add_executable(${program} ${arg_SOURCES})
  target_link_libraries(${program} PRIVATE tally_test_support ${arg_LIBRARY})
  foreach(module tally_emu tally_gpu)
    if(TARGET ${module})
      add_dependencies(${program} ${module})
    endif()
  endforeach()
endfunction()

# tally_add_test(<name> PROGRAM <program> [TARGET cpu|emu|gpu|gpusim] [ISA <isa>] [SLOW]
#                [ENVIRONMENT <variable=value>...] [ARGUMENTS <argument>...])
#
# Registers one run of a program, labelled with its target. It shows as skipped if the machine lacks
# the instruction set or a GPU, or if `emu` was not built. `gpusim` is `gpu` on the simulator.
# A SLOW one has TALLY_TEST_SLOW set, and runs only under `ctest -C slow`.
function(tally_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "SLOW" "PROGRAM;TARGET;ISA" "ENVIRONMENT;ARGUMENTS")
  if(NOT arg_TARGET)
    set(arg_TARGET cpu)
  endif()
  set(environment ${TALLY_TEST_ENVIRONMENT})
  if(arg_TARGET STREQUAL "gpu" OR (arg_TARGET STREQUAL "emu" AND NOT TALLY_HAVE_EMU))
    list(APPEND environment TALLY_TEST_OPTIONAL_TARGET=${arg_TARGET})
  elseif(arg_TARGET STREQUAL "gpusim")
    list(APPEND environment TALLY_TEST_TARGET=gpu TALLY_TEST_SMALL=1)
  else()
    list(APPEND environment TALLY_TEST_TARGET=${arg_TARGET})
  endif()
  if(arg_TARGET STREQUAL "emu")
    list(APPEND environment ${TALLY_EMU_ENVIRONMENT})
  endif()
  if(arg_ISA)
    list(APPEND environment TALLY_ISA=${arg_ISA})
  endif()
  list(APPEND environment ${arg_ENVIRONMENT})
  set(only_when "")
  if(arg_SLOW)
    list(APPEND environment TALLY_TEST_SLOW=1)
    set(only_when CONFIGURATIONS slow)
  endif()
  add_test(NAME ${name} COMMAND ${arg_PROGRAM} ${arg_ARGUMENTS} ${only_when})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${environment}" LABELS ${arg_TARGET} SKIP_RETURN_CODE 77)
  if(arg_TARGET STREQUAL "gpusim")
    tally_run_on_gpusim(${name})
  endif()
endfunction()

foreach(folder suite host offload gpu_code interop recorder mpi fuzz growth)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
