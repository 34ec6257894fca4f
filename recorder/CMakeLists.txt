# The recorder is part of libtally, but sees only its public headers.
add_library(tally_recorder OBJECT
  averages.c csv.c failure.c files.c folder.c numbers.c recorder.c series.c source.c writer.c)
target_include_directories(tally_recorder PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(tally_recorder PRIVATE _GNU_SOURCE)
target_compile_options(tally_recorder PRIVATE ${TALLY_MATH_FLAGS} -fvisibility=hidden)
target_sources(tally PRIVATE $<TARGET_OBJECTS:tally_recorder>)
