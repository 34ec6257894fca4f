# CUDA code for the interoperability test and the benchmark's peers. The library itself needs none.
# Sets TALLY_HAVE_NVCC, and then TALLY_NVCC. CMake's own CUDA language is not used, because an nvcc
# that rejects the host compiler would fail the whole configuration.
include_guard(GLOBAL)
include(TallyOffload)

set(TALLY_NVCC_ARCHS "" CACHE STRING "Architectures of the CUDA test and peers, if not the module's")

# Takes the first toolkit whose nvcc works, in builds that have NVIDIA images.
function(tally_find_nvcc)
  set(TALLY_HAVE_NVCC OFF CACHE INTERNAL "")
  if(NOT TALLY_GPU_IMAGES MATCHES "sm_")
    return()
  endif()
  tally_cuda_candidates(toolkits)
  foreach(toolkit ${toolkits})
    set(nvcc ${toolkit}/bin/nvcc)
    set(failed OFF)
    if(NOT nvcc STREQUAL "${TALLY_NVCC}" OR NOT EXISTS ${nvcc})
      execute_process(COMMAND ${nvcc} -c ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/probes/kernel.cu
                              -o ${PROJECT_BINARY_DIR}/CMakeFiles/nvcc-probe.o
                      RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
    endif()
    if(NOT failed)
      set(TALLY_NVCC ${nvcc} CACHE INTERNAL "")
      set(TALLY_HAVE_NVCC ON CACHE INTERNAL "")
      return()
    endif()
  endforeach()
  message(STATUS "Tally: no working nvcc, so the CUDA test and peers are not built")
endfunction()

# tally_add_cuda_library(<name> SOURCE <file> [OUTPUT <path>] [OPTIONS <flag>...])
#
# Adds the target <name>, which builds lib/lib<name>.so for TALLY_NVCC_ARCHS. The
# CUDA runtime is linked statically, so the library needs only a driver.
function(tally_add_cuda_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SOURCE;OUTPUT" OPTIONS)
  cmake_path(ABSOLUTE_PATH arg_SOURCE)
  if(NOT arg_OUTPUT)
    set(arg_OUTPUT ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/lib${name}.so)
  endif()
  cmake_path(GET arg_OUTPUT FILENAME soname)
  set(flags -O3 -std=c++17 -shared -Xcompiler -fPIC,-Wall,-Wextra,-Wno-missing-field-initializers -Xlinker -soname=${soname}
            -I${PROJECT_SOURCE_DIR}/include)
  if(TALLY_WERROR)
    list(APPEND flags -Werror all-warnings)
  endif()
  string(REGEX REPLACE "[, ]+" ";" archs "${TALLY_NVCC_ARCHS}")
  if(NOT archs)
    set(archs ${TALLY_GPU_IMAGES})
  endif()
  foreach(arch ${archs})
    if(arch MATCHES "^sm_(.*)")
      list(APPEND flags -gencode arch=compute_${CMAKE_MATCH_1},code=${arch})
    endif()
  endforeach()
  set(depfile ${CMAKE_CURRENT_BINARY_DIR}/${name}.d)
  add_custom_command(
    OUTPUT ${arg_OUTPUT}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}
    COMMAND ${TALLY_NVCC} ${flags} ${arg_OPTIONS} -MMD -MF ${depfile} -MT ${arg_OUTPUT} ${arg_SOURCE}
            -o ${arg_OUTPUT}
    DEPENDS ${arg_SOURCE} DEPFILE ${depfile}
    COMMENT "Building CUDA library ${soname}" VERBATIM)
  add_custom_target(${name} ALL DEPENDS ${arg_OUTPUT})
endfunction()

tally_find_nvcc()
