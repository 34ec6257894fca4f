set(TALLY_FORTRAN AUTO CACHE STRING "Build the Fortran modules: AUTO, ON or OFF")
set_property(CACHE TALLY_FORTRAN PROPERTY STRINGS AUTO ON OFF)
string(TOUPPER "${TALLY_FORTRAN}" mode)
# A project that includes Tally gets them if it uses Fortran itself.
if(NOT mode OR (mode STREQUAL "AUTO" AND (TALLY_SANITIZE OR CMAKE_CROSSCOMPILING
                OR NOT (PROJECT_IS_TOP_LEVEL OR CMAKE_Fortran_COMPILER_LOADED))))
  return()
endif()

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
  # Descriptors differ between compilers, so the header must be this one's own.
  file(REAL_PATH ${CMAKE_Fortran_COMPILER} compiler)
  cmake_path(GET compiler PARENT_PATH bin)
  find_file(TALLY_FORTRAN_BINDING_H ISO_Fortran_binding.h NO_DEFAULT_PATH
    PATHS ${CMAKE_Fortran_IMPLICIT_INCLUDE_DIRECTORIES} ${bin}/../include/flang ${bin}/../include
          ${bin}/../opt/compiler/include)
endif()
if(NOT TALLY_FORTRAN_BINDING_H
   OR (CMAKE_Fortran_COMPILER_ID STREQUAL "GNU" AND CMAKE_Fortran_COMPILER_VERSION VERSION_LESS 12))
  set(reason "they need gfortran 12 or later, or another compiler with ISO_Fortran_binding.h")
  if(NOT mode STREQUAL "AUTO")
    message(FATAL_ERROR "The Fortran modules were asked for, but ${reason}.")
  endif()
  message(STATUS "Tally: the Fortran modules are off: ${reason}")
  return()
endif()
# Alone in a folder, since its neighbours would hide the C compiler's own headers.
configure_file(${TALLY_FORTRAN_BINDING_H} descriptor/ISO_Fortran_binding.h COPYONLY)

if(CMAKE_Fortran_COMPILER_ID STREQUAL "GNU")
  # Small local arrays stay off the heap.
  set(flags -Wall -Wextra -fimplicit-none -fstack-arrays -frecursive)
  if(TALLY_WERROR)
    list(APPEND flags -Werror)
  endif()
  add_compile_options("$<$<COMPILE_LANGUAGE:Fortran>:${flags}>")
  set_property(SOURCE src/descriptors.c PROPERTY COMPILE_DEFINITIONS TALLY_GFORTRAN)
endif()

function(tally_add_fortran_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;REQUIRES")
  add_library(tally_${name} ${arg_SOURCES})
  set(modules ${PROJECT_BINARY_DIR}/${name})
  set_target_properties(tally_${name} PROPERTIES Fortran_MODULE_DIRECTORY ${modules})
  target_include_directories(tally_${name} PUBLIC $<BUILD_INTERFACE:${modules}>)
  tally_install_library(tally_${name} COMPONENT ${name} REQUIRES ${arg_REQUIRES})
endfunction()

file(GLOB generated CONFIGURE_DEPENDS c/*.f90)
tally_add_fortran_library(fortran SOURCES ${generated}
  src/arrays.f90 src/blocks.f90 src/contexts.f90 src/descriptors.c src/errors.f90 src/hausdorff.f90
  src/keyed_sums.f90 src/plans.f90 src/reading.f90 src/reductions.f90 src/schemas.f90 src/steps.f90
  src/orders.f90 src/recorders.f90 src/tables.f90 src/tally.f90 src/views.f90)
target_include_directories(tally_fortran SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/descriptor)
target_link_libraries(tally_fortran PUBLIC tally)

if(TARGET tally_mpi)
  tally_add_fortran_library(fortran_mpi REQUIRES fortran mpi
    SOURCES mpi/communicators.c mpi/interfaces.f90 mpi/tally_mpi.f90)
  target_link_libraries(tally_fortran_mpi PUBLIC tally_fortran tally_mpi)
endif()

if(TALLY_PROGRAMS OR TALLY_TESTS)
  add_executable(tally-example-guard-cells examples/guard_cells.f90)
  target_link_libraries(tally-example-guard-cells PRIVATE tally_fortran)
endif()
if(TALLY_TESTS)
  add_subdirectory(tests)
endif()
