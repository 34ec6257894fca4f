# Each table.c under kernels/ is compiled once for each instruction set, and the other sources once.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS kernels/table.c)
list(REMOVE_ITEM sources ${kernel_sources})
target_sources(tally_objects PRIVATE ${sources})

# Compiles the kernels for one instruction set, as the object library tally_kernels_<isa>.
function(tally_add_kernels isa lanes)
  add_library(tally_kernels_${isa} OBJECT EXCLUDE_FROM_ALL ${kernel_sources})
  target_include_directories(tally_kernels_${isa} PRIVATE
    $<TARGET_PROPERTY:tally_objects,INCLUDE_DIRECTORIES>)
  target_compile_definitions(tally_kernels_${isa} PRIVATE
    TALLY_ISA=${isa} TALLY_LANES=${lanes} TALLY_CPU_MATHS)
  target_link_libraries(tally_kernels_${isa} PRIVATE PkgConfig::SLEEF)
  # Kernels read the caller's arrays as words, doubles, integers and vectors alike.
  target_compile_options(tally_kernels_${isa} PRIVATE
    ${TALLY_MATH_FLAGS} -fvisibility=hidden -fno-strict-aliasing -fopenmp-simd
    ${TALLY_KERNEL_LEVEL} ${ARGN})
  # GCC's expression replacement reorders an unrolled panel until it spills, which costs a quarter.
  # Clang warns of loops that an instruction set or a sanitizer does not let it vectorise.
  target_compile_options(tally_kernels_${isa} PRIVATE
    $<$<C_COMPILER_ID:GNU>:-fno-tree-ter> $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
endfunction()

set(TALLY_ISAS avx2,avx512,wide CACHE STRING "Instruction sets to build besides the baseline, or none")
string(REGEX REPLACE "[, ]+" ";" wanted "${TALLY_ISAS}")
if(NOT "${wanted};" MATCHES "^((baseline|avx2|avx512|wide|none|);)+$")
  message(FATAL_ERROR "TALLY_ISAS is '${TALLY_ISAS}'. It can list avx2, avx512 and wide, or be none.")
endif()

tally_add_kernels(baseline 2)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND avx2 IN_LIST wanted)
  tally_add_kernels(avx2 4 -mavx2 -mfma)
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND avx512 IN_LIST wanted)
  tally_add_kernels(avx512 8 -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma
    -mprefer-vector-width=512)
endif()
if(TALLY_SANITIZE AND TARGET tally_kernels_avx2)
  target_compile_options(tally_kernels_baseline PRIVATE -O0) # seldom run then, and slow to optimise
endif()
foreach(isa baseline avx2 avx512)
  string(TOUPPER TALLY_HAVE_${isa} have)
  set(${have} OFF)
  if(TARGET tally_kernels_${isa})
    set(${have} ON)
    target_sources(tally_objects INTERFACE $<TARGET_OBJECTS:tally_kernels_${isa}>)
    add_dependencies(tally_objects tally_kernels_${isa})
  endif()
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/offload/generated/host/build.h CONTENT [[
#cmakedefine01 TALLY_HAVE_AVX2
#cmakedefine01 TALLY_HAVE_AVX512
]])

# The library again, with TALLY_ISA=wide besides: it tests the eight-lane shape of the AVX-512 kernels
# on machines that cannot run them. Its speed does not matter.
if(TALLY_TESTS AND wide IN_LIST wanted)
  tally_add_kernels(wide 8 -Wno-psabi -O1 -DTALLY_ONLY_FOR_TESTS)
  add_library(tally_wide SHARED EXCLUDE_FROM_ALL $<TARGET_OBJECTS:tally_kernels_wide>)
  target_include_directories(tally_wide PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(tally_wide PRIVATE tally_objects)
endif()
