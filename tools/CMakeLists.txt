add_executable(tally-info info.c)
target_link_libraries(tally-info PRIVATE tally PkgConfig::HWLOC)
target_compile_definitions(tally-info PRIVATE _GNU_SOURCE)
add_dependencies(tally-info tally_modules)
tally_install_program(tally-info)

include(TallyGpuCheck)
if(TARGET tally_gpu AND TALLY_CHECK_PYTHON)
  add_custom_target(check-gpu-code COMMAND ${TALLY_CHECK_COMMAND}
                    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} USES_TERMINAL VERBATIM)
  add_dependencies(check-gpu-code tally_gpu)
endif()
