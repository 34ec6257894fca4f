# Install rules. Nothing that is installed names the prefix, so an installation can be moved.
# The install components are runtime, development and programs.
include_guard(GLOBAL)
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(TALLY_SOVERSION 0) # goes up when the ABI breaks; scripts/check-abi notices
set(TALLY_INSTALL_CMAKEDIR ${CMAKE_INSTALL_LIBDIR}/cmake/Tally)
set(TALLY_INSTALL_MODULEDIR ${CMAKE_INSTALL_INCLUDEDIR}/tally/fortran)

# Sets `out` to the way from one installed folder to another.
function(tally_install_route from to out)
  cmake_path(ABSOLUTE_PATH from BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
  cmake_path(ABSOLUTE_PATH to BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} NORMALIZE)
  file(RELATIVE_PATH route ${from} ${to})
  string(REGEX REPLACE "/$" "" route "${route}")
  set(${out} ${route} PARENT_SCOPE)
endfunction()

# Once installed in `folder`, `target` finds Tally's libraries, and those of cluster modules.
function(tally_set_run_path target folder)
  tally_install_route(${folder} ${CMAKE_INSTALL_LIBDIR} route)
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${route}")
  set_property(TARGET ${target} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

# tally_install_pkg_config(<name> [REQUIRES <package>...] [CFLAGS <flag>...] [LIBS <flag>...])
function(tally_install_pkg_config name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "REQUIRES;CFLAGS;LIBS")
  set(folder ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
  tally_install_route(${folder} . prefix)
  tally_install_route(. ${CMAKE_INSTALL_LIBDIR} libdir)
  tally_install_route(. ${CMAKE_INSTALL_INCLUDEDIR} includedir)
  list(JOIN arg_REQUIRES " " requires)
  list(JOIN arg_CFLAGS " " cflags)
  list(JOIN arg_LIBS " " libs)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/package/tally.pc.in ${name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc DESTINATION ${folder} COMPONENT development)
endfunction()

# Installs a library, which users know as Tally::<name>.
function(tally_export_library target name)
  add_library(Tally::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "SHARED_LIBRARY")
    set_target_properties(${target} PROPERTIES
      VERSION ${PROJECT_VERSION} SOVERSION ${TALLY_SOVERSION})
    tally_set_run_path(${target} ${CMAKE_INSTALL_LIBDIR})
  endif()
  install(TARGETS ${target} EXPORT ${name}-targets
          LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
          ARCHIVE COMPONENT development
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${name}-targets NAMESPACE Tally:: DESTINATION ${TALLY_INSTALL_CMAKEDIR}
          COMPONENT development)
endfunction()

# tally_install_library(<target> COMPONENT <name> [HEADERS <file>...] [REQUIRES <component>...])
#
# Installs an optional part: Tally::<name>, for find_package(Tally COMPONENTS <name>), and
# tally-<name>.pc. Its Fortran modules go too, if the target has a Fortran_MODULE_DIRECTORY.
function(tally_install_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" COMPONENT "HEADERS;REQUIRES")
  tally_export_library(${target} ${arg_COMPONENT})
  install(FILES ${arg_HEADERS} TYPE INCLUDE COMPONENT development)
  set(cflags "")
  set(libs "")
  get_target_property(type ${target} TYPE)
  if(NOT type STREQUAL "INTERFACE_LIBRARY")
    set(libs "-L\${libdir}" -l${target})
  endif()
  get_target_property(modules ${target} Fortran_MODULE_DIRECTORY)
  if(modules)
    install(DIRECTORY ${modules}/ DESTINATION ${TALLY_INSTALL_MODULEDIR} COMPONENT development
            FILES_MATCHING PATTERN "*.mod" PATTERN CMakeFiles EXCLUDE)
    target_include_directories(${target} INTERFACE $<INSTALL_INTERFACE:${TALLY_INSTALL_MODULEDIR}>)
    set(cflags "-I\${includedir}/tally/fortran")
  endif()
  list(TRANSFORM arg_REQUIRES PREPEND tally-)
  tally_install_pkg_config(tally-${arg_COMPONENT} REQUIRES ${arg_REQUIRES} tally CFLAGS ${cflags}
                           LIBS ${libs})
endfunction()

# Installs an executable target or a script.
function(tally_install_program program)
  if(TARGET ${program})
    tally_set_run_path(${program} ${CMAKE_INSTALL_BINDIR})
    install(TARGETS ${program} RUNTIME COMPONENT programs)
  else()
    install(PROGRAMS ${program} TYPE BIN COMPONENT programs)
  endif()
endfunction()

# Installs what a program loads at run time: a MODULE target, or a file that the build makes.
function(tally_install_plugin plugin)
  if(TARGET ${plugin})
    tally_set_run_path(${plugin} ${CMAKE_INSTALL_LIBDIR})
    install(TARGETS ${plugin} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT programs)
  else()
    install(FILES ${plugin} TYPE LIB COMPONENT programs)
  endif()
endfunction()

# tally_install_modules(DESTINATION <folder> COMPONENT <install component>)
#
# Installs the offload modules that this build has. The core looks for them beside itself.
function(tally_install_modules)
  foreach(kind emu gpu)
    string(TOUPPER TALLY_HAVE_${kind} have)
    if(${have})
      install(FILES ${PROJECT_BINARY_DIR}/lib/libtally_${kind}.so ${ARGN})
    endif()
  endforeach()
  if(TALLY_GPU_IMAGES MATCHES "sm_")
    install(FILES ${PROJECT_BINARY_DIR}/lib/tally_cuda_alias.so ${ARGN})
  endif()
endfunction()

# Sets `out` to what a static core needs, as plain flags. CMake's OpenMP targets would not do: they
# exist only for the user's languages, and name the runtime of the user's compiler.
function(tally_static_link_flags out)
  set(flags "")
  foreach(library ${OpenMP_C_LIBRARIES} ${HWLOC_LINK_LIBRARIES} ${SLEEF_LINK_LIBRARIES})
    cmake_path(GET library PARENT_PATH folder)
    cmake_path(GET library STEM name)
    if(folder AND NOT folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
      list(APPEND flags -L${folder} -Wl,-rpath,${folder})
    endif()
    string(REGEX REPLACE "^(lib)?(.+)" "-l\\2" name ${name})
    list(APPEND flags ${name})
  endforeach()
  list(APPEND flags -lm -ldl)
  list(REMOVE_DUPLICATES flags)
  set(${out} ${flags} PARENT_SCOPE)
endfunction()

function(tally_install_core)
  set(templates ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/package)
  set(libs "-L\${libdir}" -ltally)
  if(BUILD_SHARED_LIBS)
    target_link_options(tally PRIVATE LINKER:--version-script=${templates}/exports.map)
  else()
    tally_static_link_flags(flags)
    target_link_libraries(tally INTERFACE "$<INSTALL_INTERFACE:${flags}>")
    # A program that holds the core itself finds the offload modules on its run path.
    tally_install_route(. ${CMAKE_INSTALL_LIBDIR} libdir)
    target_link_options(tally INTERFACE
      "$<BUILD_INTERFACE:LINKER:-rpath,${PROJECT_BINARY_DIR}/lib>"
      "$<INSTALL_INTERFACE:LINKER:-rpath,$<INSTALL_PREFIX>/${libdir}>")
    list(APPEND libs ${flags} "-Wl,-rpath,\${libdir}")
  endif()
  tally_export_library(tally tally)
  tally_install_modules(TYPE LIB COMPONENT runtime)
  install(FILES ${PROJECT_SOURCE_DIR}/include/tally.h TYPE INCLUDE COMPONENT development)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/tally TYPE INCLUDE COMPONENT development)
  tally_install_pkg_config(tally LIBS ${libs})

  write_basic_package_version_file(package/TallyConfigVersion.cmake COMPATIBILITY SameMajorVersion)
  install(FILES ${templates}/TallyConfig.cmake
                ${CMAKE_CURRENT_BINARY_DIR}/package/TallyConfigVersion.cmake
          DESTINATION ${TALLY_INSTALL_CMAKEDIR} COMPONENT development)
endfunction()
