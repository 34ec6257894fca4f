# The driver is part of the core library, and needs no LLVM.
target_sources(tally_objects PRIVATE
  allocations.c backend.c cache.c cuda.c device.c feeder.c guard.c loader.c machine.c nearest.c
  reducer.c schedule.c sinks.c stream.c table.c workspace.c hausdorff/run.c hausdorff/sides.c)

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
  # The link compiles the images. For AMD it would otherwise hoist the constants of every library
  # function out of the tile loop: 256 registers and spills, against 132.
  LIBRARIES -mllvm -disable-machine-licm)
if(TALLY_GPU_IMAGES MATCHES "sm_")
  tally_add_cuda_alias(drivers/cuda_alias.c)
endif()

# What the driver says when it cannot use a module.
set(runtime "")
if(TALLY_HAVE_EMU)
  file(REAL_PATH ${TALLY_OFFLOAD_RUNTIME_DIR}/libomptarget.so runtime)
  cmake_path(GET runtime FILENAME runtime)
endif()
list(JOIN TALLY_GPU_IMAGES " " images)
file(CONFIGURE OUTPUT generated/offload/build.h CONTENT [[
#cmakedefine01 TALLY_HAVE_EMU
#cmakedefine01 TALLY_HAVE_GPU
#define TALLY_OFFLOAD_OFF_REASON "@TALLY_OFFLOAD_OFF_REASON@"
#define TALLY_OFFLOAD_RUNTIME "@runtime@"
#define TALLY_GPU_IMAGES "@images@"
#define TALLY_INSTALL_LIBDIR "@CMAKE_INSTALL_FULL_LIBDIR@"
]] @ONLY)
target_include_directories(tally_objects PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/generated)
