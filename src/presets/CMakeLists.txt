# To add a preset, write NAME.tally here, list it below and describe it in docs/presets.md.
set(presets beam beam_slices beam_halo eigenemittances particles spectrum
  norms volume_norms field_energy div_b gauss_law vorticity)

# Embedding happens while configuring, so that the linters see the table before any build.
set(rows "")
foreach(name IN LISTS presets)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name}.tally)
  file(READ ${name}.tally bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" text "${bytes}")
  string(APPEND rows "{\"${name}\", \"${text}\"},\n")
endforeach()
list(JOIN presets ", " names)
file(CONFIGURE OUTPUT preset_rows.inc @ONLY
     CONTENT "#define TALLY_PRESET_NAMES \"@names@\"\n@rows@")

target_include_directories(tally_objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
