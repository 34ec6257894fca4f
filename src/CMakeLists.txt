file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
target_sources(tally_objects PRIVATE ${sources})
target_compile_definitions(tally_objects PRIVATE TALLY_VERSION="${PROJECT_VERSION}")
add_subdirectory(presets)
