# The real GPU module under LLVM's real CUDA plugin, on a mock driver whose kernels do not run.
if(TALLY_SANITIZE OR NOT TALLY_GPU_IMAGES MATCHES "sm_([0-9]+)")
  add_test(NAME device.plugin
           COMMAND sh -c "echo 'Skipped: this build has no NVIDIA image, or is sanitized'; exit 77")
  set_tests_properties(device.plugin PROPERTIES LABELS gpu_code SKIP_RETURN_CODE 77)
  return()
endif()
string(REGEX MATCH "sm_([0-9]+)" image "${TALLY_GPU_IMAGES}")

add_library(tally_plugin_driver SHARED cubin.c driver.c)
target_compile_definitions(tally_plugin_driver PRIVATE MOCK_CAPABILITY=${CMAKE_MATCH_1})
set_target_properties(tally_plugin_driver PROPERTIES
  OUTPUT_NAME cuda LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# The test links the mock, so that is the libcuda.so which the plugin gets, even on a GPU node.
add_executable(tally-plugin-tests parameters.c)
target_include_directories(tally-plugin-tests
  PRIVATE $<TARGET_PROPERTY:tally_objects,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(tally-plugin-tests
  PRIVATE GPU_MODULE="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libtally_gpu.so")
target_link_libraries(tally-plugin-tests
  PRIVATE tally_plugin_driver PkgConfig::CRITERION ${CMAKE_DL_LIBS})
set_target_properties(tally-plugin-tests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_options(tally-plugin-tests PRIVATE -Wl,--disable-new-dtags) # before LD_LIBRARY_PATH
add_dependencies(tally-plugin-tests tally_gpu)

add_test(NAME device.plugin COMMAND tally-plugin-tests --verbose)
# The mock must be the only device, so any AMD GPUs are hidden.
set_tests_properties(device.plugin PROPERTIES LABELS gpu_code ENVIRONMENT ROCR_VISIBLE_DEVICES=-1)
