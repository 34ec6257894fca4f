option(TALLY_BENCH_NATIVE "Compile the benchmark's floor and peers for this machine alone" ON)

# Tally's rivals get every advantage that keeps IEEE arithmetic.
set(bench_flags -O3 -fno-math-errno -fno-trapping-math)
set(bench_build "portable baselines")
if(TALLY_BENCH_NATIVE AND NOT CMAKE_CROSSCOMPILING)
  include(CheckCCompilerFlag)
  check_c_compiler_flag(-march=native TALLY_HAS_MARCH_NATIVE)
  if(TALLY_HAS_MARCH_NATIVE)
    list(APPEND bench_flags -march=native)
    set(bench_build "native baselines")
  endif()
endif()

# A file in cases/ registers its own cases.
file(GLOB sources CONFIGURE_DEPENDS baselines/*.c cases/*.c harness/*.c)
add_executable(tally-bench main.c ${sources})
target_include_directories(tally-bench PRIVATE .)
target_compile_options(tally-bench PRIVATE ${bench_flags})
target_compile_definitions(tally-bench PRIVATE _GNU_SOURCE
  "BENCH_BUILD=\"${bench_build} from ${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}\"")
target_link_libraries(tally-bench PRIVATE Tally::tally OpenMP::OpenMP_C m ${CMAKE_DL_LIBS})
add_dependencies(tally-bench tally_modules)

add_subdirectory(peers)
if(TALLY_TESTS)
  add_subdirectory(tests)
endif()
