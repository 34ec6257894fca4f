# Tally beside an application, on a simulated node with several GPUs. These tests shape that node,
# so unlike those above they cannot run on a real one.
if(NOT TARGET tally_gpusim)
  return()
endif()
set(folder ${CMAKE_CURRENT_BINARY_DIR}/libraries)

function(tally_add_node_test name program)
  tally_add_test_program(${program} LIBRARY tally_objects SOURCES node.c ${ARGN})
  target_link_libraries(${program} PRIVATE tally_gpusim)
  target_compile_definitions(${program} PRIVATE
    STAND_INS="${folder}" MODULES="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
  add_dependencies(${program} tally_stand_ins)
  tally_add_test(${name} PROGRAM ${program} TARGET gpusim)
endfunction()

# Builds <folder>/<file>, whose soname is its file name.
function(tally_add_stand_in name file source)
  cmake_path(GET file PARENT_PATH parent)
  cmake_path(GET file FILENAME soname)
  add_library(${name} SHARED ${source})
  set_target_properties(${name} PROPERTIES
    PREFIX "" SUFFIX "" OUTPUT_NAME ${soname} LIBRARY_OUTPUT_DIRECTORY ${folder}/${parent})
  target_link_libraries(${name} PRIVATE ${ARGN})
  add_dependencies(tally_stand_ins ${name})
endfunction()

# LLVM's OpenMP runtime under another soname, as Intel's libiomp5 is.
add_custom_command(OUTPUT ${folder}/libxmp.so
  COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
  COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C sed "s/libomp[.]so/libxmp.so/g"
          ${TALLY_OFFLOAD_RUNTIME_DIR}/libomp.so > ${folder}/libxmp.so
  VERBATIM)
add_custom_target(tally_stand_ins DEPENDS ${folder}/libxmp.so)
tally_add_stand_in(tally_unversioned_runtime libunversioned.so stand_ins/unversioned.c)
tally_add_stand_in(tally_cuda_stub libcuda.so stand_ins/stub.c)
tally_add_stand_in(tally_hsa libhsa-runtime64.so.1 stand_ins/hsa.c tally_gpusim)
tally_add_stand_in(tally_hip libamdhip64-1a2b3c.so stand_ins/hip.c tally_gpusim)

# These matter only by their names: a module that is not Tally's, and one that needs a runtime which
# it cannot find.
tally_add_stand_in(tally_strange_module stranger/libtally_gpu.so stand_ins/stub.c)
tally_add_stand_in(tally_later_runtime libomptarget.so.99 stand_ins/stub.c)
tally_add_stand_in(tally_orphan_module orphan/libtally_gpu.so stand_ins/stub.c
                   -Wl,--no-as-needed tally_later_runtime)
set_target_properties(tally_orphan_module PROPERTIES SKIP_BUILD_RPATH ON)

tally_add_node_test(node.nvidia tally-node-tests ../../suite/tools/calls.c ../compare.c
                    ../../suite/tools/pages.c
                    choice.c current.c failures.c fallback.c forks.c reasons.c runtimes.c traffic.c
                    waits.c)
tally_add_node_test(node.allocator tally-allocator-tests allocator.c)
tally_add_node_test(node.linked_runtime tally-linked-runtime-tests
                    linked_runtime.c stand_ins/unversioned.c)
set_target_properties(tally-linked-runtime-tests PROPERTIES ENABLE_EXPORTS ON)
tally_add_node_test(node.amd tally-amd-tests amd.c)
target_link_options(tally-amd-tests PRIVATE -Wl,--wrap=tally_nvidia_driver)
