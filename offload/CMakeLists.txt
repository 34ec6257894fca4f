# The driver is part of the core library, and needs no LLVM.
target_sources(tally_objects PRIVATE
  allocations.c backend.c cache.c device.c feeder.c guard.c libraries.c loader.c machine.c
  nearest.c reducer.c runtimes.c schedule.c sinks.c stream.c table.c workspace.c
  drivers/amd.c drivers/drivers.c drivers/hip.c drivers/nvidia.c hausdorff/run.c hausdorff/sides.c)

# Adds a source of kernels to the modules.
function(tally_add_module_source source)
  set_property(GLOBAL APPEND PROPERTY tally_module_sources ${CMAKE_CURRENT_SOURCE_DIR}/${source})
endfunction()

tally_add_subdirectories()
get_property(added GLOBAL PROPERTY tally_module_sources)

# The kernels make the modules, which the driver loads on first use.
tally_add_offload_modules(
  SOURCES kernels/hausdorff.c kernels/module.c kernels/probe.c kernels/reduce_general.c
          kernels/reduce_lean.c ${added}
  # True of these kernels, and it keeps the runtime's per-thread state out of them.
  OPTIONS -fopenmp-assume-no-thread-state -fopenmp-assume-no-nested-parallelism
          -I${CMAKE_CURRENT_BINARY_DIR}/generated
  # The link compiles the images. For AMD it would otherwise hoist the constants of every library
  # function out of the tile loop: 256 registers and spills, against 132.
  LIBRARIES -mllvm -disable-machine-licm
            # kernels/module.c decides when the images are registered.
            -Wl,--wrap=__tgt_register_lib,--wrap=__tgt_unregister_lib -pthread)
if(TALLY_GPU_IMAGES MATCHES "sm_")
  tally_add_cuda_alias(drivers/cuda_alias.c)
endif()

# What the driver says when it cannot use a module.
set(runtime "")
set(openmp_runtime libomp.so)
if(TALLY_HAVE_EMU)
  file(REAL_PATH ${TALLY_OFFLOAD_RUNTIME_DIR}/libomptarget.so runtime)
  cmake_path(GET runtime FILENAME runtime)
  file(REAL_PATH ${TALLY_OFFLOAD_RUNTIME_DIR}/libomp.so openmp_runtime)
  cmake_path(GET openmp_runtime FILENAME openmp_runtime)
endif()
list(JOIN TALLY_GPU_IMAGES " " images)
file(CONFIGURE OUTPUT generated/offload/build.h CONTENT [[
#cmakedefine01 TALLY_HAVE_EMU
#cmakedefine01 TALLY_HAVE_GPU
#define TALLY_OFFLOAD_OFF_REASON "@TALLY_OFFLOAD_OFF_REASON@"
#define TALLY_OFFLOAD_RUNTIME "@runtime@"
#define TALLY_OPENMP_RUNTIME "@openmp_runtime@"
#define TALLY_GPU_IMAGES "@images@"
#define TALLY_INSTALL_LIBDIR "@CMAKE_INSTALL_FULL_LIBDIR@"
]] @ONLY)
target_include_directories(tally_objects PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/generated)
