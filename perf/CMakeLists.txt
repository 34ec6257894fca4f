option(TALLY_BENCH_NATIVE "Compile the benchmark's floor and peers for this machine alone" ON)
include(TallyInstall)
include(TallySciPy)

# Tally's rivals get every advantage that keeps IEEE arithmetic.
set(bench_flags -O3 -fno-math-errno -fno-trapping-math)
set(baselines portable)
if(TALLY_BENCH_NATIVE AND NOT CMAKE_CROSSCOMPILING)
  include(CheckCCompilerFlag)
  check_c_compiler_flag(-march=native TALLY_HAS_MARCH_NATIVE)
  if(TALLY_HAS_MARCH_NATIVE)
    list(APPEND bench_flags -march=native)
    set(baselines native)
  endif()
endif()

set(commit ${CMAKE_CURRENT_BINARY_DIR}/commit.c)
add_custom_target(tally_bench_commit BYPRODUCTS ${commit} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${commit}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/commit.cmake)

# The program finds its companions from where it is: installed, or else in the build tree.
set(script_folder ${CMAKE_INSTALL_DATADIR}/tally/bench)
tally_install_route(${CMAKE_INSTALL_BINDIR} ${CMAKE_INSTALL_LIBDIR} to_libraries)
tally_install_route(${CMAKE_INSTALL_BINDIR} ${script_folder} to_scripts)
file(GLOB scripts CONFIGURE_DEPENDS tools/*.py peers/*.py *.sbatch)
foreach(script ${scripts})
  cmake_path(GET script FILENAME name)
  configure_file(${script} ${PROJECT_BINARY_DIR}/share/tally/bench/${name} COPYONLY)
endforeach()
install(FILES ${scripts} DESTINATION ${script_folder} COMPONENT programs)

file(GLOB sources CONFIGURE_DEPENDS baselines/*.c harness/*.c)
add_library(tally_bench_harness STATIC ${sources} cases/beam.c ${commit})
target_include_directories(tally_bench_harness PUBLIC . PRIVATE ${PROJECT_SOURCE_DIR}/tests/gpusim)
target_compile_options(tally_bench_harness PUBLIC ${bench_flags})
target_compile_definitions(tally_bench_harness PUBLIC _GNU_SOURCE BENCH_BASELINES="${baselines}"
  "BENCH_COMPILER=\"${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}\""
  PRIVATE BENCH_BUILD_TYPE="$<LOWER_CASE:$<CONFIG>>" BENCH_PYTHON="${TALLY_SCIPY_PYTHON}"
          BENCH_LIBRARY_FOLDER="${to_libraries}" BENCH_SCRIPT_FOLDER="${to_scripts}")
target_link_libraries(tally_bench_harness
  PUBLIC Tally::tally OpenMP::OpenMP_C PkgConfig::HWLOC m ${CMAKE_DL_LIBS})
add_dependencies(tally_bench_harness tally_bench_commit)

# A file in cases/ registers its own cases, which run in the order of the files.
file(GLOB sources CONFIGURE_DEPENDS cases/*.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/cases/beam.c)
find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
if(Python3_FOUND)
  set(generator ${CMAKE_CURRENT_SOURCE_DIR}/cases/random_plans.py)
  add_custom_command(OUTPUT random_loops.c DEPENDS ${generator} VERBATIM
                     COMMAND ${Python3_EXECUTABLE} -B ${generator} random_loops.c)
  list(APPEND sources ${CMAKE_CURRENT_BINARY_DIR}/random_loops.c)
else()
  message(STATUS "Tally: tally-bench lacks its random plans, which need Python 3.9 to build")
  list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/cases/random_plans.c)
endif()
add_executable(tally-bench main.c cases/whole.c ${sources})
target_link_libraries(tally-bench PRIVATE tally_bench_harness)
add_dependencies(tally-bench tally_modules)
tally_install_program(tally-bench)

if(TARGET tally_mpi)
  add_executable(tally-bench-mpi ranks/main.c ranks/spread.c)
  target_link_libraries(tally-bench-mpi PRIVATE tally_bench_harness tally_mpi)
  add_dependencies(tally-bench tally-bench-mpi)
  tally_install_program(tally-bench-mpi)
endif()

add_subdirectory(peers)
if(TALLY_TESTS)
  add_subdirectory(tests)
endif()
