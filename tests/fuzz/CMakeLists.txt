# The fuzzers need Clang and AddressSanitizer, whose runtime takes the coverage calls in other programs.
if(NOT TALLY_SANITIZE STREQUAL "address" OR NOT CMAKE_C_COMPILER_ID STREQUAL "Clang")
  return()
endif()

set(src ${PROJECT_SOURCE_DIR}/src)
file(GLOB_RECURSE covered ${src}/*.c)
set_property(SOURCE ${covered} TARGET_DIRECTORY tally_objects
             APPEND PROPERTY COMPILE_OPTIONS -fsanitize=fuzzer-no-link)

foreach(target plan result)
  add_executable(tally-fuzz-${target} ${target}.c sample.c)
  target_link_libraries(tally-fuzz-${target} PRIVATE tally_objects)
  target_link_options(tally-fuzz-${target} PRIVATE -fsanitize=fuzzer)
endforeach()

# A fixed seed and a fixed number of runs, so that a failure can be repeated.
file(GLOB seeds CONFIGURE_DEPENDS seeds/*)
list(JOIN seeds "," seeds)
add_test(NAME fuzz.plan COMMAND tally-fuzz-plan -seed=1 -runs=20000 -verbosity=0 -max_len=512
  -dict=${CMAKE_CURRENT_SOURCE_DIR}/plan.dict -seed_inputs=${seeds})
add_test(NAME fuzz.result COMMAND tally-fuzz-result -seed=1 -runs=3000 -verbosity=0 -max_len=128
  -len_control=0)
set_tests_properties(fuzz.plan fuzz.result PROPERTIES LABELS fuzz)
