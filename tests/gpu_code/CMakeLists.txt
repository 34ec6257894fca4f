include(TallyGpuCheck)

function(tally_skip_gpu_code_test name reason)
  add_test(NAME ${name} COMMAND sh -c "echo 'Skipped: ${reason}'; exit 77")
  set_tests_properties(${name} PROPERTIES LABELS gpu_code SKIP_RETURN_CODE 77)
endfunction()

if(NOT TARGET tally_gpu OR NOT TALLY_CHECK_PYTHON)
  tally_skip_gpu_code_test(gpu_code.module "no GPU module, or no Python to check it")
  return()
endif()

set(properties LABELS gpu_code WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tools)
add_test(NAME gpu_code.module COMMAND ${TALLY_CHECK_COMMAND})
set(apart ${PROJECT_BINARY_DIR}/offload-code/tally_gpu_apart)
add_test(NAME gpu_code.portable COMMAND ${TALLY_CHECK_PYTHON} -B -m check_gpu_code ${apart}/images.o
         --link-dir ${apart}/link ${TALLY_CHECK_OPTIONS})
set_tests_properties(gpu_code.module gpu_code.portable PROPERTIES ${properties})

# What a link leaves behind, and which faults survive optimisation, change between LLVM releases.
if(TALLY_CLANG_VERSION VERSION_GREATER_EQUAL 20)
  set_tests_properties(gpu_code.module gpu_code.portable PROPERTIES SKIP_RETURN_CODE 2)
  tally_skip_gpu_code_test(gpu_code.rules "the faulty kernels are written for LLVM 19")
  return()
endif()

set(code ${PROJECT_BINARY_DIR}/offload-code)
foreach(source kernels serial_part escaping_local)
  tally_add_offload_binary(faulty_${source} KIND gpu SOURCES ${source}.c
                           OUTPUT ${code}/faulty_${source}/module.so)
endforeach()
add_test(NAME gpu_code.rules COMMAND ${TALLY_CHECK_PYTHON} -B
         ${CMAKE_CURRENT_SOURCE_DIR}/test_rules.py ${code} ${TALLY_CHECK_OPTIONS})
set_tests_properties(gpu_code.rules PROPERTIES ${properties})
