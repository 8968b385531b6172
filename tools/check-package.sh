#!/usr/bin/env bash
# Makes the packages, and builds a program outside the checkout in each documented way.
# shellcheck source=tools/common.sh
source "$(dirname "$0")/common.sh"

need_test_tools
need_packages pkg-config dpkg-dev file git
cmake -S . -B build
build all
rm -rf build/packages
cpack --config build/CPackConfig.cmake -B build/packages

checkout=$PWD
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
cp tests/embedding/consumer/* "$outside"
cd "$outside"
mkdir archive
tar -xf "$checkout"/build/packages/*.tar.gz -C archive --strip-components 1
dpkg-deb -x "$checkout"/build/packages/*.deb deb

without_checkout() {
  # shellcheck disable=SC2016
  unshare --map-root-user --mount sh -ec 'mount -t tmpfs none "$0"; "$@"' "$checkout" "$@"
}

# Builds in the folder $1 with the options that follow, and runs the program there.
consume() {
  cmake -S . -B "$@" -DBALEEN_WITH_CUDA=OFF
  cmake --build "$1" --parallel "$(nproc)"
  (cd "$1" && ./consumer)
}

without_checkout archive/bin/baleen demo --users 5000
without_checkout deb/usr/bin/baleen demo --users 5000
without_checkout bash -ec "$(declare -f consume); consume found -DCMAKE_PREFIX_PATH=$outside/archive -DLINK=baleen::compiled"
consume fetched -DREPOSITORY="file://$checkout" -DCOMMIT="$(git -C "$checkout" rev-parse HEAD)" -DLINK=baleen::baleen &
consume added -DFOLDER="$checkout" -DLINK=baleen::baleen
wait $!

g++ -std=c++23 -Iarchive/include main.cpp -o plain
./plain
PKG_CONFIG_PATH=$(dirname "$(find "$outside/archive" -name baleen.pc)")
export PKG_CONFIG_PATH
read -ra flags < <(pkg-config --cflags --libs baleen-c)
gcc -std=c23 -Wall -Wextra -Wpedantic -Werror main.c "${flags[@]}" -o from-c
LD_LIBRARY_PATH=$(pkg-config --variable libdir baleen-c) ./from-c
read -ra flags < <(pkg-config --cflags --libs baleen-compiled)
g++ -std=c++23 -O2 -s serve.cpp "${flags[@]}" -o serve
./serve
size=$(stat -c %s serve)
echo "A program that only scores has $size bytes."
[ "$size" -lt 3000000 ]
