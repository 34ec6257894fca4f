# The simulated GPU: see README.md. It is the target tally_gpusim, where it can be built.

# Makes the tests use the simulated GPU, or shows them as disabled. Set their own ENVIRONMENT first.
function(tally_run_on_gpusim)
  set(path $<TARGET_FILE_DIR:tally_gpusim> $ENV{LD_LIBRARY_PATH})
  list(JOIN path : path)
  set_property(TEST ${ARGN} APPEND PROPERTY LABELS gpusim)
  if(TARGET tally_gpusim)
    set_property(TEST ${ARGN} APPEND PROPERTY ENVIRONMENT LD_LIBRARY_PATH=${path})
  else()
    set_tests_properties(${ARGN} PROPERTIES DISABLED ON)
  endif()
endfunction()

if(NOT TARGET tally_gpu OR NOT "sm_90" IN_LIST TALLY_GPU_IMAGES)
  return()
endif()
file(REAL_PATH ${TALLY_CLANG} clang)
cmake_path(GET clang PARENT_PATH llvm)
find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
include(CheckCSourceRuns)
if(NOT CMAKE_CROSSCOMPILING)
  check_c_source_runs([[int main(void) { return !__builtin_cpu_supports("avx2"); }]] TALLY_RUNS_AVX2)
endif()
# Later releases of LLVM name their intrinsics and their intermediate files differently.
if(NOT (TALLY_RUNS_AVX2 AND Python3_FOUND AND EXISTS ${llvm}/llc AND TALLY_CLANG_VERSION VERSION_LESS 20))
  message(STATUS "Tally: no simulated GPU, which needs AVX2, LLVM 19 with llc, and Python 3.10")
  return()
endif()

set(retarget ${CMAKE_COMMAND} -E chdir ${CMAKE_CURRENT_SOURCE_DIR}
             ${Python3_EXECUTABLE} -B -m retarget --llvm ${llvm})
file(GLOB retarget_sources CONFIGURE_DEPENDS retarget/*.py)

# Makes <name>.o from the sm_90 image of the offload binary <name>, which is the file `binary`.
function(tally_retarget name binary)
  add_custom_command(OUTPUT ${name}.o BYPRODUCTS ${name}.ll
    COMMAND ${retarget} ${PROJECT_BINARY_DIR}/offload-code/${name}/link
            ${CMAKE_CURRENT_BINARY_DIR}/${name}.o ${ARGN}
    DEPENDS ${name} ${binary} ${retarget_sources}
    COMMENT "Retargeting ${name} for the simulated GPU" VERBATIM)
endfunction()

# Elements by key are added, or sorted, in whatever order threads come.
tally_retarget(tally_gpu ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libtally_gpu.so --unordered kernel_keys)
tally_retarget(tally_gpu_apart ${PROJECT_BINARY_DIR}/offload-code/tally_gpu_apart/images.o)

file(GLOB sources CONFIGURE_DEPENDS device/*.c driver/*.c)
add_library(tally_gpusim SHARED ${sources} tally_gpu.o tally_gpu_apart.o)
# The folder has no libcuda.so, like a node without NVIDIA's development files.
set_target_properties(tally_gpusim PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/gpusim)
string(REGEX MATCH "--cuda-path=([^;]*)" unused "${TALLY_GPU_FLAGS}")
target_include_directories(tally_gpusim SYSTEM PUBLIC ${CMAKE_MATCH_1}/include)
target_include_directories(tally_gpusim PUBLIC .)
target_compile_definitions(tally_gpusim PRIVATE _GNU_SOURCE)
target_compile_options(tally_gpusim PRIVATE -O2 -mavx2 -mfma -ffp-contract=off -fvisibility=hidden)
target_link_options(tally_gpusim PRIVATE LINKER:-Bsymbolic,-z,defs,-z,nodelete)
target_link_libraries(tally_gpusim PRIVATE m)

add_subdirectory(tests)
