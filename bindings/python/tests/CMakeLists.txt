execute_process(COMMAND ${Python_EXECUTABLE} -c "import numpy, pytest"
                RESULT_VARIABLE missing OUTPUT_QUIET ERROR_QUIET)
if(missing)
  message(STATUS "Tally: the Python tests are off: ${Python_EXECUTABLE} lacks NumPy or pytest")
  return()
endif()

function(tally_add_python_test name target)
  add_test(NAME python.${name} COMMAND ${Python_EXECUTABLE} -m pytest -q ${ARGN}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python OMP_WAIT_POLICY=passive KMP_BLOCKTIME=0
                  TALLY_TARGET=${target} TALLY_MODULE_DIR=${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  set_tests_properties(python.${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300)
endfunction()

set(on_any_target test_reduce.py test_columns.py test_tables.py test_steps.py test_hausdorff.py
                  test_lookups.py test_meshes.py test_language.py test_bins.py)
tally_add_python_test(cpu cpu)
if(TALLY_HAVE_EMU)
  tally_add_python_test(emu emu ${on_any_target})
endif()
tally_add_python_test(gpusim gpu ${on_any_target})
tally_run_on_gpusim(python.gpusim)

tally_add_python_test(streams auto test_streams.py)
set_property(TEST python.streams APPEND PROPERTY ENVIRONMENT GPUSIM_GPUS=3)
tally_run_on_gpusim(python.streams)
