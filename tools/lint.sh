#!/usr/bin/env bash
# Checks the format and lints all code. Needs a configured build/, as tools/test.sh leaves.
# shellcheck source=tools/common.sh
source "$(dirname "$0")/common.sh"

need_packages git clang-format-22 clang-tidy-22 shellcheck
need_python build/linters 'ruff==0.17.*' 'mypy==2.5.*'

sources() { git ls-files -z --cached --others --exclude-standard "$@"; }

sources '*.hpp' '*.cpp' '*.cuh' '*.cu' '*.h' '*.c' | xargs -0 clang-format-22 --dry-run --Werror
sources '*.sh' .ci/run | xargs -0 shellcheck -x
build/linters/bin/ruff check .
build/linters/bin/ruff format --check .
sources 'bench/*.py' 'examples/*.py' | MYPYPATH=bench xargs -0 build/linters/bin/mypy --explicit-package-bases
# Files that CMake has joined are linted as one, so that their headers are read once.
units() {
  local joined
  mapfile -t joined < <(find "$PWD"/build/{tests/CMakeFiles/baleen-linted-*,tools} -name 'unity_*.cxx')
  printf '%s\0' "${joined[@]}"
  sources '*.cpp' | grep -zvxFf <(sed -n "s|^#include \"$PWD/\(.*\)\"|\1|p" "${joined[@]}")
}
units | xargs -0 -n 1 -P "$(nproc)" clang-tidy-22 -p build --quiet 2> >(grep -v 'generated\.$' >&2)
