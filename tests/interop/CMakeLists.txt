include(TallyCuda)
if(NOT TALLY_HAVE_NVCC)
  return()
endif()

tally_add_cuda_library(tally_test_application SOURCE application.cu)
tally_add_test_program(tally-interop-tests SOURCES cuda.c)
add_dependencies(tally-interop-tests tally_test_application tally_modules)
target_link_libraries(tally-interop-tests PRIVATE
                      ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libtally_test_application.so)
tally_add_test(interop.cuda PROGRAM tally-interop-tests TARGET gpu)
