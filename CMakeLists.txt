cmake_minimum_required(VERSION 3.21)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/tally/version.h)
file(STRINGS include/tally/version.h version REGEX "^#define TALLY_VERSION_[A-Z]+ [0-9]+$")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version . version)
project(Tally VERSION ${version} LANGUAGES C DESCRIPTION "Fused run-time reductions for CPUs and GPUs")

if(PROJECT_IS_TOP_LEVEL) # a parent project's choice is left alone
  option(BUILD_SHARED_LIBS "Build libtally as a shared library" ON)
endif()
option(TALLY_TESTS "Build the tests, if Criterion is found" ${PROJECT_IS_TOP_LEVEL})
option(TALLY_PROGRAMS "Build the tools, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(TALLY_WERROR "Treat warnings as errors" OFF)
set(TALLY_KERNEL_LEVEL "" CACHE STRING "Optimisation of the CPU's and emu's kernels, such as -O3, if not the build type's")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
add_compile_options($<$<CONFIG:>:-O3>) # in a parent project that has no build type
set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(PkgConfig REQUIRED)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc>=2.0)
pkg_check_modules(SLEEF REQUIRED IMPORTED_TARGET sleef>=3.5)

set(TALLY_WARNINGS -Wall -Wextra -Wshadow -Wvla -Wundef -Wno-missing-field-initializers)
if(TALLY_WERROR)
  list(APPEND TALLY_WARNINGS -Werror)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${TALLY_WARNINGS}>")

# Each operation of a plan rounds once, on every target, so nothing is contracted unless a kernel
# asks for it. Traps are masked and errno is unused while Tally computes, which lets loops vectorise.
set(TALLY_MATH_FLAGS -fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math)

include(TallySanitize)
include(TallyOffload)
include(TallyInstall)

# The library's objects. Tests of its internals link these, and everything else links `tally`.
add_library(tally_objects OBJECT)
target_include_directories(tally_objects PUBLIC include src ${PROJECT_SOURCE_DIR})
target_compile_definitions(tally_objects PUBLIC _GNU_SOURCE TALLY_CPU_MATHS)
target_compile_options(tally_objects PRIVATE ${TALLY_MATH_FLAGS} -fvisibility=hidden)
target_link_libraries(tally_objects
  PUBLIC OpenMP::OpenMP_C PkgConfig::HWLOC PkgConfig::SLEEF m ${CMAKE_DL_LIBS})

add_library(tally)
target_include_directories(tally PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(tally PRIVATE $<BUILD_INTERFACE:tally_objects>)
if(NOT PROJECT_IS_TOP_LEVEL)
  add_dependencies(tally tally_modules) # also when the parent excludes this folder from `all`
endif()
tally_install_core()

# Adds each folder under the current one that has a CMakeLists.txt.
function(tally_add_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

enable_testing()
add_subdirectory(src)
add_subdirectory(portable)
add_subdirectory(host)
add_subdirectory(offload)
add_subdirectory(recorder)
if(TALLY_TESTS)
  add_subdirectory(tests/gpusim) # before the bindings and programs whose tests use it
endif()
add_subdirectory(mpi)
add_subdirectory(bindings)

if(TALLY_PROGRAMS)
  add_subdirectory(tools)
  add_subdirectory(examples)
  add_subdirectory(perf)
endif()
if(TALLY_TESTS)
  add_subdirectory(tests)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(TallyPackages)
endif()
