# shellcheck shell=bash disable=SC2034,SC2154
# The stages of .ci/run. docs/testing.md says what each one checks, and what is left for a release.

# The two lanes run side by side. The first shares build/default, which `test` makes. Whichever is
# free then takes the next of the independent stages.
lanes=("test gpu demo abi docs packages python gcc_only pack lint" asan)
independent=tsan
# These run only when they are named.
on_request="slow amrex clang mpich aarch64"

packages=(
  "${build_packages[@]}" "${test_packages[@]}" "${mpi_packages[@]}" "g++:command -v c++"
  "gfortran:command -v gfortran" "git:command -v git" "ccache:command -v ccache"
  "abigail-tools:command -v abidiff" "dpkg-dev:command -v dpkg-shlibdeps" "file:command -v file"
  "patchelf:command -v patchelf" "xz-utils:command -v xz" "shellcheck:command -v shellcheck"
  "clang-format-19:command -v clang-format-19" "clang-tidy-19:command -v clang-tidy-19"
  "${aarch64_packages[@]}" python3-venv
)

# Naming the architectures makes a missing one an error. The CUDA peers are only compiled.
export TALLY_CMAKE_ARGS="-DTALLY_WERROR=ON -DTALLY_GPU_ARCHS=sm_90,gfx90a -DTALLY_NVCC_ARCHS=sm_90"

# expect PATTERN FILE
expect() { grep -qE -- "$1" "$2" || { cat "$2" && fail "expected a line like '$1'"; }; }

stage_test() {
  scripts/install-cuda
  perf/install-peers
  # The asan stage runs cpu.streamed, and part of cpu.plain. The portable kernel still runs here, on
  # the CPU and the simulated GPU.
  "$root/scripts/test" --parallel 2 --exclude-regex '^(cpu.streamed|cpu.plain|portable.emu)$' | tee "$scratch/log"
  # Users may lack these, so without them the tests would have been skipped and not failed.
  for part in amrex fortran mpi python 'gpusim ' gpusim.faults {fortran,python}.gpusim node.nvidia; do
    expect "Test +#[0-9]+: $part.* Passed" "$scratch/log"
  done
}

# Each of these is optional for users, so its absence would not have failed the tests.
stage_gpu() {
  ctest --preset default --label-regex gpu_code --verbose | tee "$scratch/log" | grep -E '^[0-9]+: [^ ]'
  expect 'gpu_code.module .* Passed' "$scratch/log"
  expect 'gpu_code.rules .* Passed' "$scratch/log"
  ls "$build"/{bin/tally-interop-tests,lib/tally-bench-{cub,clause-gpu}.so}

  # Where there is no CUDA 13, CUDA 12.8 and later write its format for sm_100.
  local toolkit arch=sm_90
  toolkit=$(compgen -G '/usr/local/cuda-13*' | sed -n 1p) || { toolkit=$cache/cuda12 arch=sm_100; }
  if cmake -B "$scratch/refused" -DTALLY_CUDA_PATH="$toolkit" -DTALLY_GPU_ARCHS=$arch \
    -DTALLY_CLANG=clang-19 &>"$scratch/log"; then
    fail "$toolkit was accepted for $arch, although LLVM 19 cannot load its images"
  fi
  tr -s '\n ' ' ' <"$scratch/log" >"$scratch/line"
  expect 'cannot load. Install CUDA 12' "$scratch/line"
  say "Refused, as it should be: LLVM 19 with $toolkit for $arch"
}

stage_slow() { ctest --preset default --build-config slow --tests-regex '^slow.cpu$'; }

stage_amrex() { bindings/amrex/tests/check-cuda "$build"; }

stage_mpich() { TALLY_CMAKE_ARGS=-DTALLY_WERROR=ON tests/mpi/check-mpich; }

stage_demo() {
  scripts/demo
  scripts/demo --simulate-gpu | tee "$scratch/log"
  expect '^Using gpu:0: Simulated' "$scratch/log"
  expect 'gpu:0 agrees with cpu' "$scratch/log"
}

stage_abi() {
  python3 -B tests/abi/test_check_abi.py
  scripts/check-abi
}

# Hiding the system's programs from CMake's search stands for a machine without LLVM.
stage_gcc_only() {
  local build=$root/build/gcc-only
  cmake -B "$build" -DTALLY_WERROR=ON -DTALLY_TESTS=OFF -DTALLY_ISAS=none -DTALLY_AMREX_ROOT= \
    -DTALLY_{FORTRAN,MPI,PYTHON}=OFF -DCMAKE_IGNORE_PATH="${PATH//:/;};/bin" \
    -DCMAKE_C_COMPILER="$(command -v cc)" -DCMAKE_MAKE_PROGRAM="$(command -v make)" \
    -DPKG_CONFIG_EXECUTABLE="$(command -v pkg-config)" -DCMAKE_UNAME="$(command -v uname)" \
    >"$scratch/log"
  expect 'offload is off: no suitable Clang' "$scratch/log"
  compile tally-info
  "$build/bin/tally-info" | tee "$scratch/log"
  expect '^  gpu +not usable: .*no suitable Clang' "$scratch/log"
  expect '^  auto +chooses cpu' "$scratch/log"
  ! ldd "$build/lib/libtally.so" | grep -E 'libomp|LLVM' || fail "the core links LLVM's libraries"
}

stage_packages() { tests/packages/check "$build"; }

stage_python() { bindings/python/tests/install; }

stage_docs() { python3 -B tests/docs/check.py "$build" --strict; }

# Light compression is quick, and only makes the limit on the size harder to meet.
stage_pack() { TALLY_PRESET=default TALLY_XZ_LEVEL=1 scripts/pack "$scratch/node.tar.xz"; }

stage_lint() { scripts/lint format includes python shell tidy; }

# test_preset PRESET INSTRUCTION_SETS TESTS_LEFT_OUT [CMAKE_ARGUMENT...]
# The GPU module, the bindings and the peers do not depend on how the core is built.
test_preset() {
  local arguments=(-DTALLY_WERROR=ON -DTALLY_GPU_ARCHS=none -DTALLY_ISAS="$2" -DTALLY_AMREX_ROOT=
    -DTALLY_FORTRAN=OFF -DTALLY_PYTHON=OFF "${@:4}")
  TALLY_PRESET=$1 TALLY_CMAKE_ARGS="${arguments[*]}" \
    scripts/test --parallel 2 --exclude-regex "^($3)\$"
}

# A sanitized build also runs the library's assertions, on emu too.
test_sanitized() {
  test_preset "$@"
  local status=0
  grep -l NDEBUG "build/$1"/{,offload-code/tally_emu/}compile_commands.json || status=$?
  ((status == 1)) || fail "$1 must be built without NDEBUG"
}

# The suites that take kernels to the ends of their memory, and those in which threads share work.
kernel_suites=(bounds boxes views narrow neighbours lookups lookup_faults array_params spread axes
  axes_memory keys key_strategies keyed_sums map scan select hausdorff exact_tables groups passes
  property)
thread_suites=(threads stopping computed ties keys key_strategies keyed_sums bad_keys select
  hausdorff_contracts exact_sameness passes spread)

# test_suites PRESET TESTS SUITE...: runs some suites of these tests, in a build that is finished.
test_suites() {
  local IFS='|'
  CRITERION_TEST_PATTERN="@(${*:3})/*" TALLY_TEST_SMALL=1 \
    ctest --preset "$1" --parallel 2 --tests-regex "^($2)\$"
}

# Every test is a process, which takes a sanitizer a tenth of a second to start. So only one run has
# all the suites: cpu.streamed, on AVX2. The simulated GPU checks every access of every suite anyway.
stage_asan() {
  TALLY_TEST_SMALL=1 test_sanitized asan avx2 'cpu.(baseline|avx2|plain)|emu|portable.*|mpi.[127]'
  test_suites asan 'cpu.plain|emu' "${kernel_suites[@]}"
}

# On emu, device.emu has the scans and the axes.
stage_tsan() {
  TALLY_TEST_SMALL=1 test_sanitized tsan none 'cpu.(baseline|streamed|plain)|emu|portable.*' \
    -DTALLY_MPI=OFF -DCMAKE_C_FLAGS_RELEASE=-O0 -DTALLY_KERNEL_LEVEL=-O1
  test_suites tsan cpu.baseline "${thread_suites[@]}" axes map scan
  test_suites tsan emu "${thread_suites[@]}"
}

# The sanitized builds have a Clang core too, and emu. This one is for its optimised kernels.
stage_clang() {
  TALLY_TEST_SMALL=1 test_preset clang avx2 '(.*[.])?(emu|gpu)|cpu.streamed|cpu.plain|growth' \
    -DTALLY_PROGRAMS=OFF -DTALLY_MPI=OFF -DTALLY_OFFLOAD=OFF -DCMAKE_C_FLAGS_RELEASE=-O0 \
    -DTALLY_KERNEL_LEVEL=-O3
}

stage_aarch64() {
  TALLY_CMAKE_ARGS=-DTALLY_WERROR=ON scripts/test-aarch64
  find build/aarch64 -path '*/tally_kernels_baseline.dir/*.o' -exec aarch64-linux-gnu-objdump -d {} + |
    awk -f .ci/vectorised.awk
}
