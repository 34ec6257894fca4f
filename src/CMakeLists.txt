file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
target_sources(tally_objects PRIVATE ${sources})
add_subdirectory(presets)
