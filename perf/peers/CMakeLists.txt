# Each peer is optional, and becomes lib/tally-bench-NAME.so, which tally-bench loads if it can.
include(TallyCuda)

# AMReX's own CMake package insists on vir-simd, which conda-forge lacks, so its files are found
# directly. Only the named prefix is searched: an application's AMReX may need MPI or a GPU.
set(TALLY_AMREX_ROOT ${TALLY_CACHE_DIR}/peers CACHE PATH
    "Prefix of AMReX 26.10 with OpenMP and SIMD and without MPI, as perf/install-peers makes")
set(amrex_library ${TALLY_AMREX_ROOT}/lib/libamrex_3d.so)
if(EXISTS ${amrex_library} AND EXISTS ${TALLY_AMREX_ROOT}/include/AMReX_ParticleReduceSIMD.H
   AND NOT CMAKE_CROSSCOMPILING)
  enable_language(CXX)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  add_library(tally-bench-amrex MODULE amrex.cpp)
  set_target_properties(tally-bench-amrex PROPERTIES PREFIX "" CXX_STANDARD 20)
  target_include_directories(tally-bench-amrex PRIVATE .. ${PROJECT_SOURCE_DIR}/include)
  target_include_directories(tally-bench-amrex SYSTEM PRIVATE ${TALLY_AMREX_ROOT}/include .)
  target_compile_definitions(tally-bench-amrex PRIVATE AMREX_SPACEDIM=3 NDEBUG)
  # The inlining limit is the one that AMReX gives its applications. Hidden symbols get the code
  # that they would in an executable.
  target_compile_options(tally-bench-amrex PRIVATE ${bench_flags} -fvisibility-inlines-hidden
    -fno-semantic-interposition $<$<CXX_COMPILER_ID:GNU>:-finline-limit=43210>)
  # The prefix has the newer libstdc++ that AMReX needs, and a libgomp that is never loaded, because
  # the program's comes first. Given as flags, they do not make CMake warn of a clash.
  target_link_libraries(tally-bench-amrex PRIVATE OpenMP::OpenMP_CXX
    -Wl,${amrex_library} -Wl,-rpath,${TALLY_AMREX_ROOT}/lib)
  message(STATUS "tally-bench: AMReX from ${TALLY_AMREX_ROOT}")
else()
  message(STATUS "tally-bench: no AMReX (perf/install-peers installs it)")
endif()

set(peers amrex scipy)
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

include(TallySciPy)
if(TALLY_SCIPY_PYTHON)
  add_library(tally-bench-scipy MODULE scipy.c)
  set_target_properties(tally-bench-scipy PROPERTIES PREFIX "")
  target_include_directories(tally-bench-scipy PRIVATE .. ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(tally-bench-scipy PRIVATE _GNU_SOURCE
    "BENCH_PYTHON=\"${TALLY_SCIPY_PYTHON}\""
    "BENCH_SCRIPT=\"${CMAKE_CURRENT_SOURCE_DIR}/scipy_peer.py\"")
endif()

target_compile_definitions(tally-bench PRIVATE "BENCH_PYTHON=\"${TALLY_SCIPY_PYTHON}\"")
configure_file(python_peer.py ${PROJECT_BINARY_DIR}/share/tally/bench/python_peer.py COPYONLY)

foreach(peer ${peers})
  if(TARGET tally-bench-${peer})
    add_dependencies(tally-bench tally-bench-${peer})
  else()
    # A module left by an earlier configuration would still be loaded.
    file(REMOVE ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tally-bench-${peer}.so)
  endif()
endforeach()
