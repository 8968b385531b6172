#!/usr/bin/env bash
# The slow checks: sanitizers, clang, older and Arm processors, other tools, packages.
# Runs those named, or all of them.
# shellcheck source=tools/common.sh
source "$(dirname "$0")/common.sh"

LIBRARY=(core math tensor nn data metrics trees classic models search gpu)

# Builds and runs test programs in build/$1, configured with the remaining options.
test_in() {
  local folder name=$1
  shift
  cmake -S . -B "build/$name" -DBALEEN_WITH_CUDA=OFF -DBALEEN_PYARROW_DIR="$PWD/build/arrow/pyarrow" "$@"
  for folder in "${LIBRARY[@]}"; do
    BUILD=build/$name build "baleen-$folder-tests"
    "build/$name/baleen-$folder-tests" --gtest_brief=1
  done
}

# The tests and kernels set their own optimisation. The rest gets little, so that it builds sooner.
# Checks of scope would keep the kernels' sums out of registers, and slow them fifty times.
check_asan() {
  local LIBRARY=("${LIBRARY[@]}" cli)
  test_in asan -DCMAKE_BUILD_TYPE=None \
    -DBALEEN_KERNEL_OPTIMIZATION='-O2;-fno-sanitize-address-use-after-scope' \
    -DCMAKE_CXX_FLAGS='-Og -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS'
}

check_tsan() {
  local LIBRARY=(core tensor nn trees classic models search gpu)
  test_in tsan -DCMAKE_CXX_FLAGS=-fsanitize=thread -DBALEEN_KERNEL_OPTIMIZATION=-O2
}

check_clang() {
  need_packages clang-22
  test_in clang -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_CXX_FLAGS=-Werror
}

# No code built for one instruction set may be reachable from another's.
check_old_x86() {
  need_packages qemu-user binutils
  cmake -S . -B build
  build baleen-{tensor,nn,trees,classic}-tests
  local set folder
  for set in avx2 avx512; do
    if nm -C --defined-only "build/kernels/compiled/CMakeFiles/baleen-$set.dir/"*.o |
      grep ' [TW] ' | grep -v "baleen::cpu::$set::"; then
      echo "these functions of the $set kernels could be shared with another set" >&2
      return 1
    fi
  done
  for folder in tensor nn trees classic; do
    qemu-x86_64 -cpu Nehalem "build/baleen-$folder-tests" --gtest_brief=1
  done
}

check_arm() {
  need_packages qemu-user
  need_conda build/cross gxx_impl_linux-aarch64
  mkdir -p build/arm/include
  ln -sfn /usr/include/xsimd /usr/include/nlohmann build/arm/include
  local gtest=/usr/src/googletest compiler=build/cross/bin/aarch64-conda-linux-gnu-g++
  printf '#include "%s_test.cpp"\n' tensor/{executor,operators,one_row} nn/trainer trees/scoring \
    classic/models >build/arm/tests.cpp
  $compiler -std=c++23 -O1 -static-libstdc++ -static-libgcc -pthread -Iinclude -Ikernels -Itests \
    -Ibuild/arm/include -I"$gtest"/google{test,mock}{,/include} "$gtest"/googletest/src/gtest{-all,_main}.cc \
    "$gtest"/googlemock/src/gmock-all.cc build/arm/tests.cpp -o build/arm/tests
  qemu-aarch64 -L "$($compiler -print-sysroot)" build/arm/tests --gtest_brief=1
}

check_headers() {
  git ls-files -z 'include/*.hpp' 'kernels/*.hpp' |
    xargs -0 -n 1 -P "$(nproc)" g++ -std=c++23 -fsyntax-only -Wall -Wextra -Wpedantic -Werror -DBALEEN_COMPILED \
      -Iinclude -Ikernels -isystem "$(mpicxx --showme:incdirs | cut -d ' ' -f 1)" -x c++ /dev/null -include
}

check_blocks() {
  cmake -S . -B build
  printf '%s\0' build/tests/docs/*/block.cpp |
    xargs -0 -n 1 -P "$(nproc)" g++ -std=c++23 -fsyntax-only -DBALEEN_COMPILED -Iinclude -Ikernels
}

check_benchmarks() {
  cmake -S . -B build
  build baleen-bench baleen-bench-{cluster,serving,sweep}
}

check_new_xsimd() {
  local LIBRARY=(tensor trees classic)
  need_conda build/xsimd xsimd
  test_in new-xsimd -DBALEEN_XSIMD_INCLUDE_DIR="$PWD/build/xsimd/include" -DCMAKE_CXX_FLAGS=-Werror
}

check_fuzz() { tools/fuzz.sh 5000 2; }

check_package() { tools/check-package.sh; }

check_peers() {
  need_packages r-cran-rpart
  need_python build/peers pandas scikit-learn
  cmake -S . -B build
  build baleen
  build/peers/bin/python tests/peers/agreement.py build/baleen
}

need_test_tools
[ $# -gt 0 ] || set -- asan tsan clang new_xsimd old_x86 arm headers blocks benchmarks fuzz package peers
for check in "$@"; do
  echo "== $check"
  "check_$check"
done
echo "all checks passed"
