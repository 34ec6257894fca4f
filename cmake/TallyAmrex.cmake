# Defines tally_conda_amrex, for tests and benchmarks, if perf/install-peers has installed AMReX.
# AMReX's own CMake package insists on vir-simd, which conda-forge lacks, so its files are found
# directly. Only the named prefix is searched: an application's AMReX may need MPI or a GPU.
set(TALLY_AMREX_ROOT ${TALLY_CACHE_DIR}/peers CACHE PATH
    "Prefix of AMReX 26.10 with OpenMP and SIMD and without MPI, as perf/install-peers makes")

if(NOT TARGET tally_conda_amrex AND EXISTS ${TALLY_AMREX_ROOT}/lib/libamrex_3d.so
   AND EXISTS ${TALLY_AMREX_ROOT}/include/AMReX_ParticleReduceSIMD.H AND NOT CMAKE_CROSSCOMPILING)
  enable_language(CXX)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  add_library(tally_conda_amrex INTERFACE IMPORTED)
  target_compile_features(tally_conda_amrex INTERFACE cxx_std_20)
  target_compile_definitions(tally_conda_amrex INTERFACE AMREX_SPACEDIM=3)
  target_include_directories(tally_conda_amrex INTERFACE
    ${TALLY_AMREX_ROOT}/include ${PROJECT_SOURCE_DIR}/perf/peers) # the stand-ins for vir-simd
  # The prefix has the newer libstdc++ that AMReX needs, and a libgomp that may stand in for the
  # system's. Given as flags, they do not make CMake warn of a clash.
  target_link_libraries(tally_conda_amrex INTERFACE OpenMP::OpenMP_CXX
    -Wl,${TALLY_AMREX_ROOT}/lib/libamrex_3d.so -Wl,-rpath,${TALLY_AMREX_ROOT}/lib)
endif()
