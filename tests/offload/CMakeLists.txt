# What only a device does. These tests use the public API, and run on emu and on a GPU.
tally_add_test_program(tally-device-tests
  SOURCES compare.c counts.c geometry.c grouped.c memory.c passes.c registers.c steps.c streaming.c tables.c
          teams.c)
target_include_directories(tally-device-tests
  PRIVATE $<TARGET_PROPERTY:tally_objects,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(tally-device-tests PRIVATE OpenMP::OpenMP_C ${CMAKE_DL_LIBS})
add_dependencies(tally-device-tests tally_modules)
# A test may ask for a GPU's whole team.
tally_add_test(device.emu PROGRAM tally-device-tests TARGET emu ENVIRONMENT OMP_NUM_THREADS=256)
tally_add_test(device.gpu PROGRAM tally-device-tests TARGET gpu)
# As many multiprocessors as an H100 has.
tally_add_test(device.gpusim PROGRAM tally-device-tests TARGET gpusim ENVIRONMENT GPUSIM_SMS=132)

add_subdirectory(driverless)
add_subdirectory(node)
