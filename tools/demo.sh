#!/usr/bin/env bash
# Installs what is missing, builds the tool as build/baleen, and runs its demo.
# shellcheck source=tools/common.sh
source "$(dirname "$0")/common.sh"

need_build_tools
cmake -S . -B build
build baleen
build/baleen demo "$@"
