#!/usr/bin/env bash
# Installs what is missing, builds everything into build/, and runs the tests.
# shellcheck source=tools/common.sh
source "$(dirname "$0")/common.sh"

need_test_tools
cmake -S . -B build
build all

# One test loads a model under a locale with a decimal comma.
mkdir -p build/locales
[ -d build/locales/de_DE.UTF-8 ] || localedef -i de_DE -f UTF-8 build/locales/de_DE.UTF-8
LOCPATH=$PWD/build/locales ctest --test-dir build --parallel "$(nproc)" --output-on-failure \
  "$@"
