# Builds the core with the Clang that builds the offload modules, whatever its name is here.
include(${CMAKE_CURRENT_LIST_DIR}/TallyFindClang.cmake)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES TALLY_CLANG)
tally_find_clang()
if(NOT TALLY_CLANG)
  message(FATAL_ERROR "No Clang ${TALLY_OLDEST_CLANG} or later with an offload runtime was found. "
                      "Install one, or name it with -DTALLY_CLANG=PATH.")
endif()
set(CMAKE_C_COMPILER ${TALLY_CLANG})
