# shellcheck shell=bash disable=SC2034
# Sourced by the other scripts: where things are, installing packages, and building.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
preset=${TALLY_PRESET:-default}
build=$root/build/$preset
# CMake knows this folder as TALLY_CACHE_DIR.
cache=${TALLY_CACHE:-$HOME/.cache/tally}

# Each entry is a Debian package and, after a colon, a command that succeeds on any system that has
# it. A package with no command is optional elsewhere: CMake reports what it can do without it.
build_packages=(
  "gcc:command -v ${CC:-cc}" libc6-dev "make:command -v make" "cmake:command -v cmake"
  "pkg-config:command -v pkg-config" "libhwloc-dev:pkg-config --exists hwloc"
  "libsleef-dev:pkg-config --exists sleef"
  clang-19 clang-tools-19 lld-19 llvm-19 libomp-19-dev rocm-device-libs
)
test_packages=(
  "libcriterion-dev:pkg-config --exists criterion" libclang-rt-19-dev python3 python3-pyelftools
  python3-msgpack python3-scipy locales libmpfr-dev gfortran python3-dev python3-pytest
  python3-numexpr python3-matplotlib python3-xarray python3-pandas python3-netcdf4 python3-h5py
  python3-pint python3-astropy python3-unyt python3-zarr python3-dask python3-tqdm python3-mpi4py
)
mpi_packages=("libopenmpi-dev:command -v mpicc" "openmpi-bin:command -v mpiexec")
aarch64_packages=(
  "gcc-aarch64-linux-gnu:command -v aarch64-linux-gnu-gcc" libc6-dev-arm64-cross
  "qemu-user:command -v qemu-aarch64"
)

say() { printf '%s\n' "$*" >&2; }

fail() {
  say "${0##*/}: $*"
  exit 1
}

# Runs a command, and shows its output only if it fails.
quietly() {
  local log status=0
  log=$("$@" 2>&1) || status=$?
  ((status == 0)) || say "$log"
  return $status
}

is_debian_12() {
  grep -qsx 'ID=debian' /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release
}

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>&1) == installed* ]]; }

apt_install() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=120)
  if ((EUID != 0)); then
    command -v sudo >/dev/null || return 1
    apt=(sudo "${apt[@]}")
  fi
  say "Installing $*"
  # One stale source fails the update, and need not stop the installation.
  quietly "${apt[@]}" update || true
  quietly "${apt[@]}" install -y --no-install-recommends "$@"
}

# Installs what is missing on Debian 12. Elsewhere, or without the right to install, it stops with a
# list if anything essential is missing.
require_packages() {
  local entry missing=() essential=() optional=()
  if is_debian_12; then
    for entry; do is_installed "${entry%%:*}" || missing+=("${entry%%:*}"); done
    if ((${#missing[@]} == 0)) || apt_install "${missing[@]}"; then return 0; fi
    say "Could not install: ${missing[*]}"
  fi
  for entry; do
    if [[ $entry != *:* ]]; then
      optional+=("$entry")
    elif ! eval "${entry#*:}" &>/dev/null; then
      essential+=("${entry%%:*}")
    fi
  done
  ((${#essential[@]} > 0)) || return 0
  say "Install these, or load their modules (the names are Debian's):"
  say "  required: ${essential[*]}"
  ((${#optional[@]} == 0)) || say "  for offload and its checks: ${optional[*]}"
  exit 1
}

# conda_install PREFIX WHAT PACKAGE...: makes PREFIX hold these packages of conda-forge, without root.
conda_install() {
  local prefix=$1 what=$2 conda
  shift 2
  [[ $(cat "$prefix/tally-packages" 2>/dev/null) != "$*" ]] || return 0
  conda=$(type -P micromamba mamba conda | head -n 1) || true
  [[ -n $conda ]] || fail "installing $what from conda-forge needs micromamba, mamba or conda on" \
    "PATH. Install one of them, or see docs/building.md for using a copy of your own."
  say "Installing $what in $prefix"
  [[ ! -d $prefix/conda-meta ]] || rm -rf "$prefix"
  mkdir -p "$(dirname "$prefix")"
  quietly "$conda" create --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" ||
    fail "$conda could not install $*"
  echo "$*" >"$prefix/tally-packages"
}

# debian_unpack PREFIX ARCHITECTURE PACKAGE...: makes PREFIX hold the files of these Debian packages
# and of all that they need. It needs no root, and leaves the system's package lists alone.
debian_unpack() {
  local prefix=$1 architecture=$2 state=$1/apt package
  shift 2
  [[ $(cat "$prefix/tally-packages" 2>/dev/null) != "$*" ]] || return 0
  is_debian_12 || fail "fetching $* for $architecture needs Debian 12"
  say "Unpacking $* for $architecture in $prefix"
  rm -rf "$prefix"
  mkdir -p "$state"/{lists,archives}/partial
  local apt=(apt-get -q -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
    -o "Dir::State=$state" -o Dir::State::status=/dev/null -o "Dir::Cache=$state")
  quietly "${apt[@]}" update || true
  quietly "${apt[@]}" install -y --download-only --no-install-recommends "$@" ||
    fail "apt-get could not fetch $* for $architecture"
  for package in "$state"/archives/*.deb; do dpkg-deb --extract "$package" "$prefix"; done
  rm -rf "$state"
  # An absolute link would lead out of the prefix.
  find "$prefix" -lname '/*' -printf "$prefix%l\0%p\0" | xargs -0 -r -n 2 ln -sfn
  echo "$*" >"$prefix/tally-packages"
}

# pip_install FOLDER PACKAGE...: makes FOLDER a virtual environment that holds these packages.
pip_install() {
  local venv=$1
  shift
  [[ $(cat "$venv/tally-packages" 2>/dev/null) != "$*" ]] || return 0
  require_packages "python3:command -v python3" python3-venv
  say "Installing $* in $venv"
  python3 -m venv --clear "$venv" && quietly "$venv/bin/pip" install "$@" || return 1
  echo "$*" >"$venv/tally-packages"
}

# Configures the preset, and prints what offload it has. TALLY_CMAKE_ARGS adds arguments for CMake.
configure() {
  local log extra
  read -ra extra <<<"${TALLY_CMAKE_ARGS:-}"
  if ! log=$(cmake -S "$root" --preset "$preset" "${extra[@]}" 2>&1); then
    say "$log"
    fail "configuration failed"
  fi
  sed -n -e '/^CMake Warning/,/^Call Stack\|^$/{/^  /p}' -e 's/^-- \(Tally: offload\)/\1/p' \
    <<<"$log" >&2
}

# Fetches CUDA 12's tools on a machine with an NVIDIA GPU, unless they would add nothing.
configure_for_this_machine() {
  configure
  if [[ -e /dev/nvidiactl ]] && lacks_nvidia_images; then
    "$root/scripts/install-cuda" >/dev/null || say "Going on without NVIDIA images."
    configure
  fi
}

cmake_value() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"; }

lacks_nvidia_images() {
  [[ $(cmake_value TALLY_HAVE_EMU) == ON && -z $(cmake_value TALLY_SANITIZE) &&
    $(cmake_value TALLY_GPU_ARCHS) == auto && $(cmake_value TALLY_GPU_IMAGES) != *sm_* ]]
}

# compile TARGET...
compile() {
  say "Building in ${build#"$PWD"/}"
  quietly cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" \
    --target "$@" || fail "the build failed"
}

# build_and_use_gpusim TARGET...: builds them and the simulated GPU, which programs will then use.
build_and_use_gpusim() {
  require_packages "${build_packages[@]}" "python3:command -v python3"
  configure
  if lacks_nvidia_images; then "$root/scripts/install-cuda" >/dev/null && configure; fi
  [[ -d $build/tests/gpusim/tests ]] ||
    fail "this build has no simulated GPU: tests/gpusim/README.md says what it needs"
  compile tally_gpusim "$@"
  export LD_LIBRARY_PATH=$build/gpusim${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}
