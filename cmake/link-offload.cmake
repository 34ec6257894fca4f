# cmake -DFOLDER=<folder> -P link-offload.cmake -- <command>...
#
# Runs a link in an emptied folder, and keeps its messages there as link.log. They hold the
# assembler's report on each function, which is for tools/check_gpu_code and not for the terminal.
set(command "")
math(EXPR last "${CMAKE_ARGC} - 1")
foreach(i RANGE 5 ${last})
  list(APPEND command "${CMAKE_ARGV${i}}")
endforeach()

file(REMOVE_RECURSE ${FOLDER})
file(MAKE_DIRECTORY ${FOLDER})
execute_process(COMMAND ${command} WORKING_DIRECTORY ${FOLDER}
                RESULT_VARIABLE failed OUTPUT_VARIABLE log ERROR_VARIABLE log)
file(WRITE ${FOLDER}/link.log "${log}")

# With -save-temps, the Clang that the linker wrapper starts warns about the wrapper's own flags.
string(REGEX REPLACE "[^\n]*(ptxas info|bytes stack frame|argument unused)[^\n]*\n" "" log "${log}")
string(STRIP "${log}" log)
if(log)
  message(NOTICE "${log}")
endif()
if(failed)
  message(FATAL_ERROR "The link failed.")
endif()
