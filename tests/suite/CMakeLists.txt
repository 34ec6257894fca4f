# The suite that every target and instruction set must pass. It uses the public API alone.
add_library(tally_suite OBJECT
  api/arguments.c api/arrays.c api/packing.c api/presets.c api/results.c api/stored.c api/targets.c
  api/edits.c api/by_name.c api/names.c
  contracts/accuracy.c contracts/cases.c contracts/empty.c contracts/every_call.c
  contracts/floating_point.c contracts/stopping.c contracts/weights.c
  contracts/memory.c contracts/nan.c contracts/threads.c contracts/ties.c contracts/workspace.c
  data/blocks.c data/bounds.c data/boxes.c data/computed.c data/narrow.c data/types.c
  data/views.c
  hausdorff/answers.c hausdorff/contracts.c hausdorff/sets.c
  language/diagnostics.c language/expressions.c language/limits.c language/operations.c
  language/numbers.c language/outputs.c language/parameters.c language/reductions.c
  language/higher_moments.c language/maths.c language/norms.c language/operands.c
  language/overflow.c language/special.c language/totals.c language/text.c language/unsigned.c
  property/groups.c property/mesh.c property/plans.c property/property.c
  tools/allocator.c tools/calls.c tools/layout.c tools/nist.c tools/oracle.c
  tools/pages.c tools/sweep.c)
target_include_directories(tally_suite PRIVATE .)
target_link_libraries(tally_suite PUBLIC tally_test_support OpenMP::OpenMP_C)

tally_add_subdirectories()

include(TallySciPy)
set_property(SOURCE hausdorff/answers.c PROPERTY COMPILE_DEFINITIONS
  "TEST_SCIPY_PYTHON=\"${TALLY_SCIPY_PYTHON}\""
  "TEST_SCIPY_SCRIPT=\"${CMAKE_CURRENT_SOURCE_DIR}/hausdorff/scipy_rows.py\"")
# Brute force must round as Tally does.
set_property(SOURCE hausdorff/sets.c PROPERTY COMPILE_OPTIONS -ffp-contract=off)

# A locale with a decimal comma, for one test, which skips without it.
set(locales ${CMAKE_CURRENT_BINARY_DIR}/locales)
if(NOT EXISTS ${locales})
  file(MAKE_DIRECTORY ${locales})
  execute_process(COMMAND localedef -i tr_TR -f ISO-8859-9 ${locales}/tr_TR.ISO-8859-9
                  OUTPUT_QUIET ERROR_QUIET)
endif()

function(tally_add_suite_program program library)
  tally_add_test_program(${program} LIBRARY ${library})
  target_link_libraries(${program} PRIVATE tally_suite)
endfunction()

tally_add_suite_program(tally-tests tally)
foreach(isa baseline avx2 avx512)
  tally_add_test(cpu.${isa} PROGRAM tally-tests ISA ${isa} ENVIRONMENT LOCPATH=${locales})
endforeach()
# With next to no L2, even small data takes the path for data that is out of cache.
tally_add_test(cpu.streamed PROGRAM tally-tests ENVIRONMENT LOCPATH=${locales}
  "HWLOC_SYNTHETIC=l2:2(size=1) l1d:1(size=32768) core:1 pu:1")
# Every primitive by the plain path, which a new one takes until it has tuned kernels.
tally_add_test(cpu.plain PROGRAM tally-tests ENVIRONMENT LOCPATH=${locales} TALLY_STRATEGY=plain
  TALLY_TEST_SMALL=1)
foreach(target emu gpu gpusim)
  tally_add_test(${target} PROGRAM tally-tests TARGET ${target} ENVIRONMENT LOCPATH=${locales})
endforeach()

# The tests of whole reductions' values again, by the portable kernel. The order in which it merges
# is the OpenMP runtime's, so the tests that compare last digits are left out.
set(brief "blocks|bounds|empty|norms|presets|stored|views")
set(full "${brief}|accuracy|exact_plans|exact_random|expressions|nan|numbers|operations|outputs")
string(APPEND full "|boxes|cases|exact_sums|reductions|types")
string(APPEND full "|overflow|parameters|property|special|ties|totals|u64|weights")
foreach(target cpu emu gpu gpusim)
  set(suites ${full})
  if(target STREQUAL "gpusim")
    set(suites ${brief})
  endif()
  tally_add_test(portable.${target} PROGRAM tally-tests TARGET ${target}
    ARGUMENTS --filter "@(${suites})/*" ENVIRONMENT TALLY_STRATEGY=portable TALLY_TEST_SMALL=1)
endforeach()

# The tests that TALLY_TEST_SLOW adds or enlarges.
tally_add_test(slow.cpu PROGRAM tally-tests SLOW
  ARGUMENTS --filter "@(axes/random_fields|scan/more_than_*)")
tally_add_test(slow.scipy PROGRAM tally-tests SLOW ARGUMENTS --filter "hausdorff/storm_tracks_*")
set(slow "axes/random_fields|blocks/more_than_*|hausdorff_contracts/more_pairs_*")
tally_add_test(slow.emu PROGRAM tally-tests TARGET emu SLOW ARGUMENTS --filter "@(${slow})")
tally_add_test(slow.gpu PROGRAM tally-tests TARGET gpu SLOW
  ARGUMENTS --filter "@(${slow}|scan/more_than_*)")

# The AVX-512 kernels' eight lanes, compiled for any machine.
if(TARGET tally_wide)
  tally_add_suite_program(tally-tests-wide tally_wide)
  tally_add_test(cpu.wide PROGRAM tally-tests-wide ISA wide ENVIRONMENT LOCPATH=${locales}
    TALLY_TEST_SMALL=1)
endif()
