# A user's project. tests/packages/check builds it outside the source tree, in one LANGUAGE.
cmake_minimum_required(VERSION 3.21)
project(Simulation LANGUAGES ${LANGUAGE})

if(TALLY_URL)
  include(FetchContent)
  FetchContent_Declare(Tally GIT_REPOSITORY ${TALLY_URL} GIT_TAG ${TALLY_TAG})
  FetchContent_MakeAvailable(Tally)
else()
  find_package(Tally 0.1 REQUIRED COMPONENTS ${COMPONENTS})
endif()

if(LANGUAGE STREQUAL "Fortran")
  add_executable(simulation main.f90)
  target_link_libraries(simulation PRIVATE Tally::fortran)
else()
  set_source_files_properties(main.c ranks.c PROPERTIES LANGUAGE ${LANGUAGE})
  add_executable(simulation main.c)
  target_link_libraries(simulation PRIVATE Tally::tally)
endif()

if("mpi" IN_LIST COMPONENTS)
  add_executable(ranks ranks.c)
  target_link_libraries(ranks PRIVATE Tally::mpi)
endif()

# Whether AMReX is here or not, the target must lead to the header.
if("amrex" IN_LIST COMPONENTS)
  get_target_property(folders Tally::amrex INTERFACE_INCLUDE_DIRECTORIES)
  find_file(header tally_amrex.hpp PATHS ${folders} NO_DEFAULT_PATH REQUIRED)
endif()

if(BUILD_SHARED_LIBS)
  message(FATAL_ERROR "Tally has changed how this project's own libraries are built.")
endif()
