# TALLY_SANITIZE instruments every C and C++ target defined after this file is included.
include_guard(GLOBAL)

set(TALLY_SANITIZE "" CACHE STRING "Sanitizer: address (with undefined), thread, or empty")
set_property(CACHE TALLY_SANITIZE PROPERTY STRINGS "" address thread)

if(TALLY_SANITIZE STREQUAL "address")
  set(TALLY_SANITIZE_FLAGS -fsanitize=address,undefined -fno-sanitize-recover=all)
elseif(TALLY_SANITIZE STREQUAL "thread")
  set(TALLY_SANITIZE_FLAGS -fsanitize=thread)
elseif(TALLY_SANITIZE)
  message(FATAL_ERROR "TALLY_SANITIZE is '${TALLY_SANITIZE}'. It must be address, thread or empty.")
endif()

if(TALLY_SANITIZE)
  list(APPEND TALLY_SANITIZE_FLAGS -g1 -fno-omit-frame-pointer -DTALLY_SANITIZED)
  if(CMAKE_C_COMPILER_ID STREQUAL "Clang")
    list(APPEND TALLY_SANITIZE_FLAGS -Wno-pass-failed) # instrumented loops do not vectorise
  endif()
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${TALLY_SANITIZE_FLAGS}>")
  add_link_options("$<$<LINK_LANGUAGE:C,CXX>:${TALLY_SANITIZE_FLAGS}>")
endif()
