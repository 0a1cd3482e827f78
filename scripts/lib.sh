# What the other scripts share. Source it; it changes to the project's root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build_packages=(
  ccache cmake g++ make ninja-build pkg-config
  flatbuffers-compiler libasio-dev libflatbuffers-dev libsodium-dev libzstd-dev
  libboost-dev libcereal-dev libcli11-dev libcurl4-openssl-dev libhiredis-dev libspdlog-dev
  libtomlplusplus-dev nlohmann-json3-dev prometheus-cpp-dev rapidjson-dev
)
test_packages=(
  libgmock-dev libgtest-dev libmpfr-dev librapidcheck-dev mono-mcs mono-runtime openssl python3
  redis-server
)
play_packages=(fonts-dejavu-core libimgui-dev libsdl2-dev)
bench_packages=(libbenchmark-dev libfixmath-dev libxxhash-dev redis-server)
fuzz_packages=(clang-19 libclang-rt-19-dev llvm-19)

# CMake's arguments for a build that only has to work: unoptimized, and each library as one file.
quick_build=(
  -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER_LAUNCHER=ccache
  -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0
)

# Wine keeps its files with the builds, and neither chatters nor offers to download anything.
export WINEPREFIX=$PWD/build/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='

fail() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Installs those of the named Debian packages that are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so see to it that the like of these is installed: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
    -o DPkg::Lock::Timeout=600 --no-install-recommends "${missing[@]}" >/dev/null
}

# conda_forge FOLDER [FLAGS...] PACKAGES... installs conda-forge's packages there, unless it exists.
conda_forge() {
  [[ ! -e $1 ]] || return 0
  command -v micromamba >/dev/null ||
    fail "this needs micromamba on the PATH, to fetch what Debian lacks from conda-forge"
  micromamba create --quiet --yes --override-channels --channel conda-forge \
    --prefix "$(realpath -m "$1")" "${@:2}" || { rm -rf "$1" && fail "micromamba failed"; }
}

# configure PRESET [CMAKE ARGUMENTS...]. BACKSTEP_STRICT=ON in the environment makes warnings errors.
configure() {
  cmake --preset "$@" -DBACKSTEP_STRICT="${BACKSTEP_STRICT:-OFF}" --log-level=WARNING >/dev/null
}

# build PRESET TARGETS...
build() {
  cmake --build --preset "$1" --parallel "$(nproc)" --target "${@:2}"
}
