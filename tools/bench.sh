#!/usr/bin/env bash
# Runs the kernel benchmarks, then the training step beside JAX and PyTorch.
# shellcheck source=tools/common.sh
source "$(dirname "$0")/common.sh"

need_test_tools
need_python build/peers jax torch
cmake -S . -B build
build baleen-bench baleen-bench-headers

# An OpenBLAS older than the processor falls back to slow kernels unless it is told what to use.
if grep -q avx512vl /proc/cpuinfo; then
  export OPENBLAS_CORETYPE=SkylakeX
elif grep -q avx2 /proc/cpuinfo; then
  export OPENBLAS_CORETYPE=Haswell
fi
env -u OPENBLAS_L2_SIZE build/baleen-bench --benchmark_filter=^kernel/
env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE JAX_PLATFORMS=cpu \
  build/peers/bin/python bench/compare.py build "$@"
