# find_package(Tally [COMPONENTS mpi fortran fortran_mpi amrex]) defines Tally::tally, and
# Tally::<component> for each. Tally::amrex is a header, and leaves the choice of AMReX to the user.
include(${CMAKE_CURRENT_LIST_DIR}/tally-targets.cmake)

set(_tally_parts ${Tally_FIND_COMPONENTS})
if("fortran_mpi" IN_LIST _tally_parts)
  list(PREPEND _tally_parts mpi fortran)
endif()

foreach(_tally_part IN LISTS _tally_parts)
  set(_tally_problem "")
  if(NOT EXISTS ${CMAKE_CURRENT_LIST_DIR}/${_tally_part}-targets.cmake)
    set(_tally_problem "this installation has no component '${_tally_part}'")
  elseif(_tally_part STREQUAL "mpi")
    enable_language(C) # FindMPI needs it, also in a project that has only C++ or Fortran
    find_package(MPI QUIET COMPONENTS C)
    if(NOT MPI_C_FOUND)
      set(_tally_problem "the component 'mpi' needs MPI, which was not found")
    endif()
  endif()

  if(_tally_part STREQUAL "fortran_mpi" AND NOT _tally_problem AND NOT Tally_mpi_FOUND)
    set(_tally_problem "the component 'fortran_mpi' needs MPI, which was not found")
  endif()

  if(_tally_problem)
    set(Tally_${_tally_part}_FOUND FALSE)
    if(Tally_FIND_REQUIRED_${_tally_part})
      set(Tally_FOUND FALSE)
      set(Tally_NOT_FOUND_MESSAGE "${_tally_problem}")
    endif()
  else()
    include(${CMAKE_CURRENT_LIST_DIR}/${_tally_part}-targets.cmake)
    set(Tally_${_tally_part}_FOUND TRUE)
  endif()
endforeach()
unset(_tally_parts)
unset(_tally_problem)
