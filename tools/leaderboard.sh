#!/usr/bin/env bash
# Prints the tables of docs/leaderboard.md.
# shellcheck source=tools/common.sh
source "$(dirname "$0")/common.sh"

{
  need_build_tools
  need_python build/peers pandas
  cmake -S . -B build
  build baleen
} >&2
build/peers/bin/python bench/leaderboard.py "$@"
