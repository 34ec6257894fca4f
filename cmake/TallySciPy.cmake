# Sets TALLY_SCIPY_PYTHON to a Python that has SciPy, if there is one. The tests and the benchmark
# compare Hausdorff distances with it.
if(NOT TALLY_SCIPY_PYTHON AND NOT CMAKE_CROSSCOMPILING)
  foreach(python python3 /usr/bin/python3)
    execute_process(COMMAND ${python} -c "import scipy, sys; print(sys.executable, end='')"
                    RESULT_VARIABLE failed OUTPUT_VARIABLE path ERROR_QUIET)
    if(NOT failed)
      set(TALLY_SCIPY_PYTHON ${path} CACHE FILEPATH "A Python that has SciPy" FORCE)
      break()
    endif()
  endforeach()
endif()
