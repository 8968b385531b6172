#!/usr/bin/env bash
# Fuzzes the loaders of models, programs and journals, with $1 inputs each (default 1000) from seed $2.
# shellcheck source=tools/common.sh
source "$(dirname "$0")/common.sh"

need_build_tools
need_packages clang-22 libclang-rt-22-dev
cmake -S . -B build
build baleen baleen-compiled
rm -rf build/fuzz
mkdir -p build/fuzz/{model,program,journal}
compiler=(clang++-22 -std=c++23 -gline-tables-only "-fsanitize=fuzzer,address,undefined"
  -fsanitize-ignorelist=tests/fuzz/ignored.txt -fno-sanitize-recover=all
  -D_GLIBCXX_ASSERTIONS -DBALEEN_COMPILED -Iinclude -Ikernels -Itests)
"${compiler[@]}" -c kernels/compiled/precompiled.cpp -o build/fuzz/precompiled.o &
"${compiler[@]}" -c tests/fuzz/loaders.cpp -o build/fuzz/loaders.o
wait $!
"${compiler[@]}" build/fuzz/*.o build/kernels/compiled/libbaleen-compiled.a -o build/fuzz/loaders

cp tests/stored/*/*.baleen build/fuzz/model
sed 1d tests/stored/1/search.jsonl >build/fuzz/journal/stored
for name in $(build/baleen models | cut -d ' ' -f 1); do
  build/baleen models "$name" >"build/fuzz/program/$name"
done
for loader in model program journal; do
  BALEEN_FUZZ=$loader build/fuzz/loaders "build/fuzz/$loader" -runs="${1:-1000}" -seed="${2:-1}" \
    -rss_limit_mb=3000 -malloc_limit_mb=1000 -timeout=120 -verbosity=0 -print_funcs=0 -artifact_prefix=build/fuzz/ &
  running+=($!)
done
for each in "${running[@]}"; do wait "$each"; done
