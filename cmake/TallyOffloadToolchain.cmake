# Decides what offload code can be built. Sets, for every folder:
#   TALLY_HAVE_EMU, TALLY_HAVE_GPU       which modules are built
#   TALLY_OFFLOAD_OFF_REASON             why there is no GPU module, or no module at all
#   TALLY_EMU_FLAGS, TALLY_GPU_FLAGS     Clang's flags for each
#   TALLY_CLANG_COMMAND                  how to run Clang
#   TALLY_OFFLOAD_RUNTIME_DIR            the folder of libomptarget
include(TallyFindClang)
include(TallyGpuImages)

set(TALLY_OFFLOAD AUTO CACHE STRING "Build the offload modules: AUTO, ON or OFF")
set_property(CACHE TALLY_OFFLOAD PROPERTY STRINGS AUTO ON OFF)

# Builds a small kernel with `flags`. Sets `out` to the first error, or to "" on success. Only
# successes are remembered, so that installing a missing package takes effect at the next configure.
function(tally_probe_offload flags out)
  set(${out} "" PARENT_SCOPE)
  string(SHA1 key "${TALLY_CLANG_COMMAND};${TALLY_CLANG_VERSION};${flags};${ARGN}")
  if(key IN_LIST TALLY_PROBES_PASSED)
    return()
  endif()
  execute_process(
    COMMAND ${TALLY_CLANG_COMMAND} -O1 -fPIC -shared ${flags}
            ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/probes/kernel.c -lm
            -o ${PROJECT_BINARY_DIR}/CMakeFiles/offload-probe.so
    RESULT_VARIABLE failed OUTPUT_VARIABLE log ERROR_VARIABLE log)
  if(NOT failed)
    set(TALLY_PROBES_PASSED ${TALLY_PROBES_PASSED} ${key} CACHE INTERNAL "")
  elseif(log MATCHES "(error|fatal) *: ([^;\n]*)")
    set(${out} "${CMAKE_MATCH_2}" PARENT_SCOPE)
  else()
    set(${out} "${TALLY_CLANG} failed (${failed})" PARENT_SCOPE)
  endif()
endfunction()

# Sets `out` to why no offload code can be built, or to "".
function(tally_choose_clang out)
  string(CONCAT remedy "install Clang ${TALLY_OLDEST_CLANG} or later with its offload runtime "
         "(Debian: clang-19 clang-tools-19 lld-19 libomp-19-dev), or set TALLY_CLANG")
  tally_find_clang()
  if(NOT TALLY_CLANG)
    set(${out} "no suitable Clang was found: ${remedy}" PARENT_SCOPE)
    return()
  endif()
  tally_clang_version(${TALLY_CLANG} version)
  tally_clang_runtime_dir(${TALLY_CLANG} runtime)
  if(NOT version VERSION_GREATER_EQUAL TALLY_OLDEST_CLANG OR NOT runtime)
    set(${out} "${TALLY_CLANG} is too old or has no libomptarget: ${remedy}" PARENT_SCOPE)
    return()
  endif()
  if(TALLY_SANITIZE AND NOT (CMAKE_C_COMPILER_ID STREQUAL "Clang"
                             AND CMAKE_C_COMPILER_VERSION VERSION_EQUAL version))
    set(${out} "a sanitized module needs a core built by the same Clang: use the asan or tsan preset"
        PARENT_SCOPE)
    return()
  endif()
  set(TALLY_CLANG_VERSION ${version} CACHE INTERNAL "")
  set(TALLY_OFFLOAD_RUNTIME_DIR ${runtime} CACHE INTERNAL "")
  # Clang 19 looks for its device runtime on LIBRARY_PATH. GCC must not see that folder: the
  # libgomp.so in it is LLVM's runtime.
  set(path ${runtime} $ENV{LIBRARY_PATH})
  list(JOIN path ":" path)
  set(TALLY_CLANG_COMMAND ${CMAKE_COMMAND} -E env LIBRARY_PATH=${path} ${TALLY_CLANG}
      CACHE INTERNAL "")
  set(${out} "" PARENT_SCOPE)
endfunction()

function(tally_choose_emu_flags out)
  if(TALLY_SANITIZE)
    # Sanitizers do not link into an offload image, so the target regions run as host code.
    set(flags -fopenmp -DTALLY_MODULE_NO_DEVICE ${TALLY_SANITIZE_FLAGS})
  else()
    execute_process(COMMAND ${TALLY_CLANG} -print-target-triple OUTPUT_VARIABLE triple
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
    set(flags -fopenmp -fopenmp-targets=${triple})
  endif()
  tally_probe_offload("${flags}" problem)
  set(TALLY_EMU_FLAGS ${flags} -DTALLY_MODULE_EMU CACHE INTERNAL "")
  if(problem)
    set(problem "${TALLY_CLANG} cannot build a target region: ${problem}")
  endif()
  set(${out} "${problem}" PARENT_SCOPE)
endfunction()

function(tally_configure_offload)
  set(TALLY_HAVE_EMU OFF CACHE INTERNAL "")
  set(TALLY_HAVE_GPU OFF CACHE INTERNAL "")
  set(TALLY_GPU_IMAGES "" CACHE INTERNAL "")
  string(TOUPPER "${TALLY_OFFLOAD}" mode)
  if(NOT mode)
    set(reason "it was configured with TALLY_OFFLOAD=OFF")
  else()
    tally_choose_clang(reason)
  endif()
  if(NOT reason)
    tally_choose_emu_flags(reason)
  endif()

  if(NOT reason)
    set(TALLY_HAVE_EMU ON CACHE INTERNAL "")
    tally_choose_gpu_images(reason)
    if(reason)
      message(STATUS "Tally: offload with Clang ${TALLY_CLANG_VERSION} for emu only: ${reason}")
    else()
      set(TALLY_HAVE_GPU ON CACHE INTERNAL "")
      list(JOIN TALLY_GPU_IMAGES " " images)
      message(STATUS "Tally: offload with Clang ${TALLY_CLANG_VERSION} for emu ${images}")
    endif()
  elseif(mode AND (NOT mode STREQUAL "AUTO" OR NOT TALLY_GPU_ARCHS MATCHES "^(auto|none|)$"))
    message(FATAL_ERROR "Offload was asked for, but ${reason}.")
  else()
    message(STATUS "Tally: offload is off: ${reason}")
  endif()
  # The reason ends up in a C string on a command line.
  string(REGEX REPLACE "[\"\\;#$]" "" reason "${reason}")
  set(TALLY_OFFLOAD_OFF_REASON "${reason}" CACHE INTERNAL "")
endfunction()
