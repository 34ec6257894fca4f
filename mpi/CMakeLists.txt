# The optional MPI library. It uses the core's public headers alone.
option(TALLY_MPI "Build libtally_mpi, if MPI is found" ON)
if(TALLY_MPI)
  find_package(MPI 3.0 QUIET COMPONENTS C)
endif()
if(NOT TALLY_MPI OR NOT MPI_C_FOUND)
  message(STATUS "Tally: the MPI library is off")
  return()
endif()

find_package(Threads REQUIRED)
add_library(tally_mpi blocking.c context.c header.c merge.c outcome.c recorder.c request.c)
target_compile_options(tally_mpi PRIVATE -fvisibility=hidden)
target_link_libraries(tally_mpi PUBLIC tally MPI::MPI_C PRIVATE $<BUILD_INTERFACE:Threads::Threads>)
# Otherwise a C++ program would have to link the C++ bindings, which MPI 3 removed.
target_compile_definitions(tally_mpi INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
tally_install_library(tally_mpi COMPONENT mpi HEADERS ${PROJECT_SOURCE_DIR}/include/tally_mpi.h)

# Lets a test run unbound ranks on this machine, more of them than cores if need be. MPICH does so by
# default.
function(tally_set_mpi_test name)
  set(environment OMP_WAIT_POLICY=passive KMP_BLOCKTIME=0 ASAN_OPTIONS=detect_leaks=0
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1
    OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
    OMPI_MCA_oob_tcp_if_include=lo PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    PRTE_MCA_hwloc_default_binding_policy=none UCX_TLS=self,sm)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" LABELS mpi TIMEOUT 300)
endfunction()
