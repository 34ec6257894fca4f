target_sources(tally_suite PRIVATE
  contracts.c higher_moments.c moments.c oracle.c plans.c random.c sameness.c samples.c sums.c tables.c)

pkg_check_modules(MPFR IMPORTED_TARGET GLOBAL mpfr>=4.0)
if(MPFR_FOUND)
  target_compile_definitions(tally_suite PRIVATE TEST_HAVE_MPFR)
  target_link_libraries(tally_suite PUBLIC PkgConfig::MPFR)
endif()
