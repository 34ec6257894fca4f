# Builds offload code with Clang, whatever compiler builds the rest. CMake allows one C compiler per
# build, so these are custom commands. TallyOffloadToolchain.cmake lists the variables it sets.
include_guard(GLOBAL)
include(TallySanitize)
include(TallyOffloadToolchain)
tally_configure_offload()
add_custom_target(tally_modules) # whichever modules this build has
set(TALLY_CUDA_PLACEHOLDER_DIR ${PROJECT_BINARY_DIR}/offload-code/cuda-placeholder)

# Compiles `source` into `object`, and sets `out` to its entry in a compilation database.
function(tally_compile_offload source object flags out)
  cmake_path(RELATIVE_PATH object BASE_DIRECTORY ${PROJECT_BINARY_DIR} OUTPUT_VARIABLE label)
  set(compiler ${TALLY_CLANG_COMMAND})
  if(CMAKE_C_COMPILER_LAUNCHER)
    # ccache would otherwise hash the preprocessed host code, and miss a change to device code.
    list(INSERT compiler -1 CCACHE_DEPEND=1 ${CMAKE_C_COMPILER_LAUNCHER})
  endif()
  add_custom_command(
    OUTPUT ${object}
    COMMAND ${compiler} ${flags} -MD -MF ${object}.d -c ${source} -o ${object}
    DEPENDS ${source} DEPFILE ${object}.d
    COMMENT "Building offload object ${label}" VERBATIM COMMAND_EXPAND_LISTS)
  string(REGEX REPLACE "([\"\\])" "\\\\\\1" flags "${flags}")
  list(JOIN flags "\", \"" flags)
  string(CONCAT entry "{\"directory\": \"${CMAKE_CURRENT_BINARY_DIR}\", \"file\": \"${source}\", "
         "\"arguments\": [\"${TALLY_CLANG}\", \"${flags}\", \"-c\", \"${source}\"]}")
  set(${out} "${entry}" PARENT_SCOPE)
endfunction()

# tally_add_offload_binary(<name> KIND emu|gpu SOURCES <file>... [EXECUTABLE|OBJECT] [EXCLUDE_FROM_ALL]
#                          [OUTPUT <path>] [OPTIONS <flag>...] [LIBRARIES <target or flag>...])
#
# Adds the target <name>, which builds lib/lib<name>.so, or bin/<name>. Symbols are hidden unless
# the source exports them. Intermediate files stay in offload-code/<name>, where
# tools/check_gpu_code reads them. A source's property TALLY_GPU_OPTIONS or TALLY_EMU_OPTIONS adds
# flags for it alone. An OBJECT, which needs OUTPUT, holds finished images for a later link.
function(tally_add_offload_binary name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EXECUTABLE;OBJECT;EXCLUDE_FROM_ALL" "KIND;OUTPUT"
                        "SOURCES;OPTIONS;LIBRARIES")
  string(TOUPPER ${arg_KIND} kind)
  set(work ${PROJECT_BINARY_DIR}/offload-code/${name})
  set(root ${PROJECT_SOURCE_DIR})
  # emu is optimised as the CPU's kernels are. The rules for GPU kernels hold only at -O3.
  set(level -O3)
  string(TOUPPER "CMAKE_C_FLAGS_${CMAKE_BUILD_TYPE}" core_flags)
  if(kind STREQUAL "EMU" AND "${TALLY_KERNEL_LEVEL} ${${core_flags}}" MATCHES "-O[0-3]")
    set(level ${CMAKE_MATCH_0})
  endif()
  set(flags ${level} ${TALLY_${kind}_FLAGS} ${TALLY_MATH_FLAGS})
  if(kind STREQUAL "EMU")
    # The host plugin does not need LLVM's OpenMP optimiser, which is slow and can lose stores.
    list(APPEND arg_OPTIONS -mllvm -openmp-opt-disable)
  endif()
  if(kind STREQUAL "EMU" AND CMAKE_BUILD_TYPE MATCHES "Deb")
    list(APPEND flags -g)
  endif()
  # emu has assertions whenever the core does. A GPU's kernels cannot report one.
  if(kind STREQUAL "GPU" OR "${${core_flags}}" MATCHES "NDEBUG")
    list(APPEND flags -DNDEBUG)
  endif()
  set(compile_flags ${flags} -std=gnu11 -D_GNU_SOURCE -fPIC -fvisibility=hidden ${TALLY_WARNINGS}
                    -I${root}/include -I${root}/src -I${root} ${arg_OPTIONS})

  set(objects "")
  set(database "")
  foreach(source ${arg_SOURCES})
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${root} OUTPUT_VARIABLE object)
    string(REPLACE "/" "-" object ${object}.o)
    get_property(own_flags SOURCE ${source} PROPERTY TALLY_${kind}_OPTIONS)
    list(PREPEND own_flags ${compile_flags})
    tally_compile_offload(${source} ${work}/${object} "${own_flags}" entry)
    list(APPEND database "${entry}")
    list(APPEND objects ${work}/${object})
  endforeach()
  list(JOIN database ",\n" database)
  file(GENERATE OUTPUT ${work}/compile_commands.json CONTENT "[${database}]\n")

  if(arg_EXECUTABLE)
    set(output ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name})
    set(libraries_at $ORIGIN/../lib)
  elseif(NOT arg_OBJECT)
    set(output ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/lib${name}.so)
    set(libraries_at $ORIGIN)
    list(APPEND flags -shared)
  endif()
  if(arg_OUTPUT)
    set(output ${arg_OUTPUT})
  endif()
  set(system -lm -ldl -Wl,-rpath,${libraries_at}:${TALLY_OFFLOAD_RUNTIME_DIR})
  set(afterwards "")
  if(arg_OBJECT)
    set(system -r -L${TALLY_OFFLOAD_RUNTIME_DIR} -lomptarget.devicertl)
    # Clang 19 would link the finished images again, unless their section is plain data (type 1).
    file(REAL_PATH ${TALLY_CLANG} clang)
    cmake_path(REPLACE_FILENAME clang llvm-objcopy OUTPUT_VARIABLE objcopy)
    set(afterwards COMMAND ${objcopy} --set-section-type .llvm.offloading.relocatable=1 ${output})
  elseif(NOT TALLY_SANITIZE)
    # With libomp first, a module loaded with RTLD_LOCAL counts no devices.
    list(APPEND flags -Wl,--no-undefined -Wl,--push-state,--no-as-needed -lomptarget -Wl,--pop-state)
  endif()
  if(kind STREQUAL "GPU")
    # The link generates each architecture's code, and by default does one after another.
    list(LENGTH TALLY_GPU_IMAGES count)
    list(APPEND flags -save-temps -Wl,--wrapper-jobs=${count})
  endif()
  if(kind STREQUAL "GPU" AND TALLY_GPU_IMAGES MATCHES "sm_")
    list(APPEND flags -Xcuda-ptxas -v)
  endif()
  set(libraries "")
  set(needed "")
  foreach(library ${arg_LIBRARIES})
    if(TARGET ${library})
      list(APPEND needed ${library})
      set(library $<TARGET_LINKER_FILE:${library}>)
    elseif(library MATCHES "[.]o$")
      list(APPEND needed ${library})
    endif()
    list(APPEND libraries ${library})
  endforeach()

  cmake_path(GET output PARENT_PATH folder)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
    # Clang looks there first for its tools, and so finds ptxas.in.
    COMMAND ${CMAKE_COMMAND} -E env COMPILER_PATH=${PROJECT_BINARY_DIR}/assembler
            ${CMAKE_COMMAND} -DFOLDER=${work}/link -P ${root}/cmake/link-offload.cmake --
            ${TALLY_CLANG_COMMAND} ${objects} ${flags} ${libraries} ${system} -o ${output}
    ${afterwards}
    DEPENDS ${objects} ${needed}
    COMMENT "Linking offload code ${name}" VERBATIM COMMAND_EXPAND_LISTS)
  set(all ALL)
  if(arg_EXCLUDE_FROM_ALL)
    set(all "")
  endif()
  add_custom_target(${name} ${all} DEPENDS ${output})
endfunction()

# Builds lib/tally_cuda_alias.so from `source`, which says what it is for. Its name must not start
# with "lib", or ldconfig would make it the system's libcuda.so.
function(tally_add_cuda_alias source)
  # The linker records a dependency only on a library that exists, so it is shown an empty one.
  add_library(tally_cuda_placeholder SHARED EXCLUDE_FROM_ALL ${source})
  set_target_properties(tally_cuda_placeholder PROPERTIES
    OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${TALLY_CUDA_PLACEHOLDER_DIR})
  add_library(tally_cuda_alias MODULE ${source})
  set_target_properties(tally_cuda_alias PROPERTIES PREFIX "" SKIP_BUILD_RPATH ON)
  target_link_options(tally_cuda_alias PRIVATE LINKER:-soname,libcuda.so LINKER:--no-as-needed)
  target_link_libraries(tally_cuda_alias PRIVATE tally_cuda_placeholder)
  add_dependencies(tally_gpu tally_cuda_alias)
endfunction()

# tally_add_offload_modules(SOURCES <file>... APART <file> [OPTIONS <flag>...]
#                           [LIBRARIES <target or flag>...])
#
# Builds the sources into lib/libtally_emu.so and lib/libtally_gpu.so, where the toolchain allows.
# They are two modules because the host plugin's devices would otherwise be numbered before the
# GPUs, in every application that loads one. For GPUs, APART gets images of its own.
function(tally_add_offload_modules)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" APART "SOURCES;OPTIONS;LIBRARIES")
  set(apart_emu SOURCES ${arg_APART})
  set(object ${PROJECT_BINARY_DIR}/offload-code/tally_gpu_apart/images.o)
  set(apart_gpu LIBRARIES ${object})
  foreach(kind emu gpu)
    string(TOUPPER TALLY_HAVE_${kind} have)
    if(${have})
      tally_add_offload_binary(tally_${kind} KIND ${kind} SOURCES ${arg_SOURCES}
        OPTIONS ${arg_OPTIONS} ${apart_${kind}} LIBRARIES ${arg_LIBRARIES}
        -Wl,--version-script=${PROJECT_SOURCE_DIR}/cmake/package/exports.map)
      add_dependencies(tally_modules tally_${kind})
    else()
      # A module left by an earlier configuration would still be loaded.
      file(REMOVE ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libtally_${kind}.so)
    endif()
  endforeach()
  if(TALLY_HAVE_GPU)
    tally_add_offload_binary(tally_gpu_apart KIND gpu OBJECT OUTPUT ${object} SOURCES ${arg_APART}
                             OPTIONS ${arg_OPTIONS})
    add_dependencies(tally_gpu tally_gpu_apart)
  endif()
endfunction()
