#!/usr/bin/env bash
# Seconds to compile a program that trains a perceptron, and one that only scores.
# shellcheck source=tools/common.sh
source "$(dirname "$0")/../tools/common.sh"

TIMEFORMAT=%R
for program in bench/perceptron.cpp tests/embedding/consumer/serve.cpp; do
  for way in -UBALEEN_COMPILED -DBALEEN_COMPILED; do
    for level in -O0 -O2; do
      printf '%s ' "$program" "$way" "$level"
      time "${CXX:-g++}" -std=c++23 "$way" "$level" -Iinclude -Ikernels -c "$program" -o /dev/null
    done
  done
done
