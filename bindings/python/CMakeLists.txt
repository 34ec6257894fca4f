# pip builds this through pyproject.toml. Any other build leaves an importable package in python/.
set(TALLY_PYTHON AUTO CACHE STRING "Build the Python package: AUTO, ON or OFF")
set_property(CACHE TALLY_PYTHON PROPERTY STRINGS AUTO ON OFF)
string(TOUPPER "${TALLY_PYTHON}" mode)
# An interpreter cannot load sanitized code, and a project that includes Tally wants only its C.
if(NOT mode OR (mode STREQUAL "AUTO"
                AND (TALLY_SANITIZE OR CMAKE_CROSSCOMPILING OR NOT PROJECT_IS_TOP_LEVEL)))
  return()
endif()

if(NOT Python_EXECUTABLE)
  include(TallySciPy) # finds an interpreter that has NumPy, which the first on PATH may lack
  if(TALLY_SCIPY_PYTHON)
    set(Python_EXECUTABLE ${TALLY_SCIPY_PYTHON})
  endif()
endif()
find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  set(reason "it needs Python 3.11 or later with its headers (Debian: python3-dev)")
  if(NOT mode STREQUAL "AUTO")
    message(FATAL_ERROR "The Python package was asked for, but ${reason}.")
  endif()
  message(STATUS "Tally: the Python package is off: ${reason}")
  return()
endif()

set(TALLY_PYTHON_INTERPRETER ${Python_EXECUTABLE} CACHE INTERNAL "")
set(package ${PROJECT_BINARY_DIR}/python/tally)
file(GLOB native CONFIGURE_DEPENDS native/*.c)
Python_add_library(tally_python MODULE ${native})
# With the stable ABI, one build serves every later Python. A free-threaded one has none.
if(Python_SOABI MATCHES "^cpython-[0-9]+t")
  set(suffix .${Python_SOABI}.so)
else()
  set(suffix .abi3.so)
  target_compile_definitions(tally_python PRIVATE Py_LIMITED_API=0x030B0000)
endif()
set_target_properties(tally_python PROPERTIES
  OUTPUT_NAME _native SUFFIX ${suffix} LIBRARY_OUTPUT_DIRECTORY ${package}
  C_VISIBILITY_PRESET hidden)
target_link_libraries(tally_python PRIVATE tally OpenMP::OpenMP_C)
# A static core stays private, so that it cannot meet another libtally in the process.
target_link_options(tally_python PRIVATE LINKER:--exclude-libs,ALL)

if(SKBUILD)
  # The modules lie beside the extension, so it needs no run path into this build.
  set_property(TARGET tally PROPERTY INTERFACE_LINK_OPTIONS "")
  install(TARGETS tally_python LIBRARY DESTINATION tally COMPONENT python)
  tally_install_modules(DESTINATION tally COMPONENT python)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS tally/*.py tally/*.pyi tally/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

if(TALLY_TESTS)
  add_subdirectory(tests)
endif()
