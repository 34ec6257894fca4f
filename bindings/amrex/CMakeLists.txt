# Headers alone. The application brings its own AMReX, so installing them needs none.
add_library(tally_amrex INTERFACE)
target_include_directories(tally_amrex INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(tally_amrex INTERFACE tally)
tally_install_library(tally_amrex COMPONENT amrex HEADERS tally_amrex.hpp tally_amrex_diagnostics.hpp)

if(TALLY_TESTS)
  add_subdirectory(tests)
endif()
