# Each peer is optional, and becomes lib/tally-bench-NAME.so, which tally-bench loads if it can.
include(TallyCuda)
include(TallyAmrex)

if(TARGET tally_conda_amrex)
  add_library(tally-bench-amrex MODULE amrex.cpp)
  set_target_properties(tally-bench-amrex PROPERTIES PREFIX "")
  target_include_directories(tally-bench-amrex PRIVATE .. ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(tally-bench-amrex PRIVATE NDEBUG)
  # The inlining limit is the one that AMReX gives its applications. Hidden symbols get the code
  # that they would in an executable.
  target_compile_options(tally-bench-amrex PRIVATE ${bench_flags} -fvisibility-inlines-hidden
    -fno-semantic-interposition $<$<CXX_COMPILER_ID:GNU>:-finline-limit=43210>)
  target_link_libraries(tally-bench-amrex PRIVATE tally_conda_amrex)
  message(STATUS "tally-bench: AMReX from ${TALLY_AMREX_ROOT}")
else()
  message(STATUS "tally-bench: no AMReX (perf/install-peers installs it)")
endif()

set(peers amrex)
file(GLOB sources CONFIGURE_DEPENDS clause*.c)
foreach(source ${sources})
  cmake_path(GET source STEM stem)
  foreach(kind emu gpu)
    list(APPEND peers ${stem}-${kind})
    string(TOUPPER TALLY_HAVE_${kind} have)
    if(${have})
      tally_add_offload_binary(tally-bench-${stem}-${kind} KIND ${kind} SOURCES ${source}
        OUTPUT ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tally-bench-${stem}-${kind}.so
        OPTIONS -I${PROJECT_SOURCE_DIR}/perf -ffp-contract=fast)
    endif()
  endforeach()
endforeach()

file(GLOB sources CONFIGURE_DEPENDS cub*.cu)
foreach(source ${sources})
  cmake_path(GET source STEM stem)
  list(APPEND peers ${stem})
  if(TALLY_HAVE_NVCC)
    tally_add_cuda_library(tally-bench-${stem} SOURCE ${source}
      OUTPUT ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tally-bench-${stem}.so
      OPTIONS -I${PROJECT_SOURCE_DIR}/perf)
  endif()
endforeach()

foreach(peer ${peers})
  set(module ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tally-bench-${peer}.so)
  if(NOT TARGET tally-bench-${peer})
    file(REMOVE ${module}) # one left by an earlier configuration would still be loaded
    continue()
  endif()
  add_dependencies(tally-bench tally-bench-${peer})
  if(NOT peer STREQUAL "amrex") # which would tie the installation to AMReX's prefix
    tally_install_plugin(${module})
  endif()
endforeach()
