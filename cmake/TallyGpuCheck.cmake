# If tools/check_gpu_code can run here, sets TALLY_CHECK_PYTHON, TALLY_CHECK_OPTIONS, and
# TALLY_CHECK_COMMAND, which checks the GPU module when it is run in tools/.
include_guard(GLOBAL)

function(tally_configure_gpu_check)
  file(REAL_PATH ${TALLY_CLANG} clang)
  cmake_path(REPLACE_FILENAME clang llvm-dis OUTPUT_VARIABLE llvm_dis)
  # A virtual environment on PATH hides the system's packages, so the system's Python is tried too.
  foreach(python python3 /usr/bin/python3)
    set(checker ${python} -B -m check_gpu_code)
    execute_process(COMMAND ${checker} --help WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tools
                    RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
    if(failed OR NOT EXISTS ${llvm_dis})
      continue()
    endif()
    set(options --llvm-dis ${llvm_dis} --cubin-abi ${TALLY_NEWEST_CUBIN_ABI}
                --archs ${TALLY_GPU_IMAGES})
    set(TALLY_CHECK_PYTHON ${python} CACHE INTERNAL "")
    set(TALLY_CHECK_OPTIONS ${options} CACHE INTERNAL "")
    set(TALLY_CHECK_COMMAND ${checker} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libtally_gpu.so
        --link-dir ${PROJECT_BINARY_DIR}/offload-code/tally_gpu/link ${options} CACHE INTERNAL "")
    return()
  endforeach()
  message(STATUS "Tally: GPU code is not checked, which needs llvm-dis, and Python 3.10 with "
                 "pyelftools and msgpack")
endfunction()

set(TALLY_CHECK_PYTHON "" CACHE INTERNAL "")
if(TALLY_HAVE_GPU)
  tally_configure_gpu_check()
endif()
