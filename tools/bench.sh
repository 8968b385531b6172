#!/usr/bin/env bash
# Runs the kernel benchmarks, then the learners, the features, scoring and the training step beside their peers.
# shellcheck source=tools/common.sh
source "$(dirname "$0")/common.sh"

need_test_tools
need_python build/peers jax torch pandas scikit-learn imbalanced-learn lightgbm xgboost catboost ydf \
  polars duckdb pyarrow onnx "scikit-learn-intelex; platform_machine == 'x86_64'"
need_conda build/onnxruntime 'onnxruntime-cpp=*=*cpu*'
cmake -S . -B build -DCMAKE_PREFIX_PATH="$PWD/build/onnxruntime"
build baleen baleen-bench baleen-bench-headers baleen-bench-serving

# An OpenBLAS older than the processor falls back to slow kernels unless it is told what to use.
if grep -q avx512vl /proc/cpuinfo; then
  export OPENBLAS_CORETYPE=SkylakeX
elif grep -q avx2 /proc/cpuinfo; then
  export OPENBLAS_CORETYPE=Haswell
fi
env -u OPENBLAS_L2_SIZE build/baleen-bench --benchmark_filter=^kernel/
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
build/peers/bin/python bench/compare_learners.py build "$@"
build/peers/bin/python bench/compare_features.py build "$@"
build/peers/bin/python bench/compare_serving.py build
JAX_PLATFORMS=cpu build/peers/bin/python bench/compare.py build "$@"
