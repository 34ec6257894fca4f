# The host's code is part of the core library, and needs no LLVM.
file(GLOB sources CONFIGURE_DEPENDS *.c runtime/*.c runtime/drivers/*.c records/*.c calls/*.c
                                    calls/*/*.c)
list(FILTER sources EXCLUDE REGEX "cuda_alias.c$")
target_sources(tally_objects PRIVATE ${sources})

# The kernels make the modules, which the core library loads on first use.
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS kernels/*.c)
list(FILTER kernels EXCLUDE REGEX "/portable.c$")
# Threads of the tuned kernels share only declared team memory, so their locals can start on the
# stack, where Clang would otherwise put them on a shared heap for the OpenMP optimiser to undo.
file(GLOB tuned CONFIGURE_DEPENDS kernels/*/*.c)
# That optimiser would take most of the compile time, so it runs only at the link.
set_property(SOURCE ${tuned} PROPERTY TALLY_GPU_OPTIONS -fopenmp-cuda-mode -mllvm=-openmp-opt-disable)
# LLVM would otherwise split a 16-byte load into its words, and join them again only sometimes.
set(whole_vectors -mllvm -disable-vector-combine)
tally_add_offload_modules(
  SOURCES ${kernels}
  # In one image with the portable kernel's `reduction` clause, LLVM 19 takes several times as long
  # to link the others, and on AMD gives them a stack.
  APART kernels/portable.c
  # True of these kernels, and it keeps the runtime's per-thread state out of them.
  OPTIONS -fopenmp-assume-no-thread-state -fopenmp-assume-no-nested-parallelism
          ${whole_vectors}
          -I${CMAKE_CURRENT_BINARY_DIR}/generated
  # The link compiles the images. For AMD it would otherwise hoist the constants of every library
  # function out of the tile loop: 256 registers and spills, against 132.
  LIBRARIES -mllvm -disable-machine-licm ${whole_vectors}
            # kernels/module.c decides when the images are registered.
            -Wl,--wrap=__tgt_register_lib,--wrap=__tgt_unregister_lib -pthread)
if(TALLY_GPU_IMAGES MATCHES "sm_")
  tally_add_cuda_alias(runtime/drivers/cuda_alias.c)
endif()

# What the loader says when it cannot use a module.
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
