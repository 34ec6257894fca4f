# The driver's GPU logic, against a mock of NVIDIA's driver and a module that watches emu's.
if(NOT TALLY_HAVE_EMU)
  return()
endif()
set(folder ${CMAKE_CURRENT_BINARY_DIR}/libraries)

# Builds <folder>/<file>, whose soname is its file name.
function(tally_add_mock name file source)
  cmake_path(GET file PARENT_PATH parent)
  cmake_path(GET file FILENAME soname)
  add_library(${name} SHARED ${source})
  target_include_directories(${name}
    PRIVATE $<TARGET_PROPERTY:tally_objects,INTERFACE_INCLUDE_DIRECTORIES>)
  set_target_properties(${name} PROPERTIES
    PREFIX "" SUFFIX "" OUTPUT_NAME ${soname} LIBRARY_OUTPUT_DIRECTORY ${folder}/${parent})
  add_dependencies(tally-mock-gpu-tests ${name})
endfunction()

tally_add_test_program(tally-mock-gpu-tests LIBRARY tally_objects
  SOURCES ../../suite/tools/calls.c ../compare.c ../grouped.c choice.c every_call.c
          launches.c nearest.c reasons.c setup.c)
target_compile_definitions(tally-mock-gpu-tests PRIVATE MOCK_FOLDER="${folder}")
target_link_options(tally-mock-gpu-tests PRIVATE -Wl,--wrap=access) # to pretend /dev/kfd
add_dependencies(tally-mock-gpu-tests tally_modules)
tally_add_test(device.mock PROGRAM tally-mock-gpu-tests TARGET emu)

tally_add_mock(tally_mock_driver libcuda.so.1 driver.c)
tally_add_mock(tally_mock_driver_link link/libcuda.so empty.c)
target_link_libraries(tally_mock_driver_link PRIVATE -Wl,--no-as-needed tally_mock_driver)
tally_add_mock(tally_mock_driver_stub stub/libcuda.so stub.c)
tally_add_mock(tally_mock_module libtally_gpu.so module.c)
target_link_libraries(tally_mock_module PRIVATE tally_mock_driver ${CMAKE_DL_LIBS})
target_compile_definitions(tally_mock_module
  PRIVATE EMU_MODULE="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libtally_emu.so")

# A module that is not Tally's, and one that needs a runtime which it cannot find.
tally_add_mock(tally_mock_stranger stranger/libtally_gpu.so empty.c)
tally_add_mock(tally_mock_runtime runtime/libomptarget.so.99 empty.c)
tally_add_mock(tally_mock_orphan orphan/libtally_gpu.so empty.c)
target_link_libraries(tally_mock_orphan PRIVATE -Wl,--no-as-needed tally_mock_runtime)
set_target_properties(tally_mock_orphan PROPERTIES SKIP_BUILD_RPATH ON)
