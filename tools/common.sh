# shellcheck shell=bash
# Shared by the scripts here; it moves to the top of the checkout.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Installs those of the Debian or Ubuntu packages that are missing.
need_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt-get here, so these are taken as installed: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ "${#missing[@]}" -gt 0 ] || return 0
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Makes a Python environment in the folder $1 with the packages that follow.
need_python() {
  local folder=$1
  shift
  need_packages python3-venv
  [ -x "$folder/bin/pip" ] || python3 -m venv "$folder"
  "$folder/bin/pip" install -q --disable-pip-version-check "$@"
}

# What the library and the tool need beside GCC and CMake.
# Debian has no Arrow, so it comes from Apache's own wheel.
need_build_tools() {
  need_packages make python3-pip libxsimd-dev nlohmann-json3-dev libcli11-dev tzdata \
    libcurl4-openssl-dev
  [ -d build/arrow/pyarrow ] ||
    python3 -m pip install -q --disable-pip-version-check --no-deps --only-binary :all: \
      --target build/arrow 'pyarrow>=27,<28'
}

need_test_tools() {
  need_build_tools
  need_packages libgtest-dev libgmock-dev librapidcheck-dev libbenchmark-dev libopenblas-dev locales time \
    libopenmpi-dev openmpi-bin procps python3-numpy
}


# Installs conda-forge's packages in the folder $1. It needs micromamba.
need_conda() {
  local folder=$1
  shift
  [ -d "$folder" ] || micromamba create -q -y -p "$PWD/$folder" -c conda-forge "$@"
}

build() {
  cmake --build "${BUILD:-build}" --parallel "$(nproc)" --target "$@"
}
