#!/usr/bin/env bash
# Everything that needs a GPU, offline. Each step runs whatever the others did, within its own time.
#
#   tools/gpu-check.sh --pack HEADERS   on a machine with apt: collects the header libraries
#   tools/gpu-check.sh HEADERS          on the GPU machine, which has nvcc, CMake, Ninja,
#                                       GoogleTest, and python3 with JAX, PyTorch and pyarrow
# Logs go to $LOGS, or else to build/gpu/logs. $BUILD_SECONDS gives a slow machine longer to build.
headers=$(realpath -m "${2:-${1:?give the folder of header libraries}}")
# shellcheck source=tools/common.sh
source "$(dirname "$0")/common.sh"

if [ "$1" = --pack ]; then
  need_packages libxsimd-dev nlohmann-json3-dev libcli11-dev
  mkdir -p "$headers"
  cp -r /usr/include/{xsimd,nlohmann,CLI} "$headers"
  exit
fi

folder=build/gpu
logs=${LOGS:-$folder/logs}
mkdir -p "$folder" "$logs"
table=()
failures=0
export BALEEN_REQUIRE_GPU=1

# step NAME SECONDS COMMAND...
step() {
  local name=$1 limit=$2 start=$SECONDS result=passed
  shift 2
  if ! timeout "$limit" "$@" >"$logs/$name.log" 2>&1; then
    result=FAILED
    failures=$((failures + 1))
    echo "== $name failed:"
    grep -E 'FAILED|rror' "$logs/$name.log" | head -n 20 || tail -n 5 "$logs/$name.log"
  fi
  table+=("$(printf '%17s%17s%15d s' "$name" "$result" $((SECONDS - start)))")
}

pyarrow=$(python3 -c 'import pyarrow; print(pyarrow.__path__[0])' || true)
step configure 15 cmake -S . -B $folder -G Ninja -DCMAKE_INCLUDE_PATH="$headers" \
  -DBALEEN_PYARROW_DIR="$pyarrow"
step build "${BUILD_SECONDS:-90}" ninja -C $folder -k 0 baleen-gpu-tests baleen-bench-cuda baleen

tests=("$folder/baleen-gpu-tests" --gtest_brief=1)
step agreement 60 "${tests[@]}" --gtest_filter='*/cuda_*'
for tool in memcheck racecheck; do
  step $tool 40 compute-sanitizer --tool $tool --error-exitcode 1 "${tests[@]}" \
    --gtest_filter='*OneSeed*/cuda_*:*Whatever*/cuda_fused:*LargeProducts*/cuda_*:*WithStages*/cuda_*:*ASequenceModel*/cuda_graph:*Sorting*/cuda_*'
done

mkdir -p $folder/rows
step make-5m-rows 13 $folder/baleen simulate --table --users 5000000 --out $folder/rows/train.csv
step make-new-rows 2 $folder/baleen simulate --table --users 50000 --seed 1 --out $folder/rows/new.csv
for device in cpu cuda; do
  step train-5m-$device 32 $folder/baleen train $folder/rows/train.csv --target ltv --id user \
    --model expltv --device $device --out $folder/rows/$device.baleen
done
# The devices shuffle differently, so their models differ as two seeds' do.
step agree-5m-rows 10 python3 -c '
import json, subprocess, sys
def gini(model, device):
    command = ["../baleen", "evaluate", model, "new.csv", "--json", "--device", device]
    return json.loads(subprocess.check_output(command, cwd=sys.argv[1]))["gini"]
cpu, gpu = gini("cpu.baleen", "cpu"), gini("cuda.baleen", "cuda")
crossed = gini("cuda.baleen", "cpu")
print(f"Gini: CPU {cpu:.5f}, GPU {gpu:.5f}, trained on the GPU and scored on the CPU {crossed:.5f}")
sys.exit(abs(gpu - cpu) > 0.005 or abs(gpu - crossed) > 0.0005)' $folder/rows
step benchmarks 300 python3 bench/compare.py $folder --device cuda --rounds 1 --timeout 90

echo
printf '%s\n' "${table[@]}"
grep '^Gini' "$logs/agree-5m-rows.log" || true
grep -E '^ +(us a step|small|wide|sequence|recurrent|population)' "$logs/benchmarks.log" || true
exit $((failures > 0))
