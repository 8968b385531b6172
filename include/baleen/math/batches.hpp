#pragma once

// Which rows a step reads, as arithmetic, so that a GPU needs no list from the host.

#include <cstdint>

#include "baleen/math/noise.hpp"

namespace baleen::math {

/// An epoch is cut into batches of nearly equal size, so that no step rests on a few left-over
/// rows.
BALEEN_FORMULA constexpr int batch_start(int rows, int steps, int step) {
  return static_cast<int>(std::int64_t{rows} * step / steps);
}

BALEEN_FORMULA constexpr int batch_size(int rows, int steps, int step) {
  return batch_start(rows, steps, step + 1) - batch_start(rows, steps, step);
}

/// A random permutation of 0 ... count - 1 for each key; key 0 gives the plain order. It is a
/// Feistel network over the next power of four, repeated until the result is in range.
BALEEN_FORMULA constexpr int shuffled(int position, int count, std::uint32_t key) {
  if (key == 0) return position;
  std::uint32_t half_bits = 1;
  while (std::uint64_t{1} << 2 * half_bits < static_cast<std::uint64_t>(count)) ++half_bits;
  const std::uint32_t mask = (1U << half_bits) - 1;
  auto place = static_cast<std::uint32_t>(position);
  do {
    for (std::uint32_t round = 0; round < 6; ++round) {
      const std::uint32_t low = place & mask;
      place = low << half_bits | ((place >> half_bits ^ mix(mix(key, round), low)) & mask);
    }
  } while (place >= static_cast<std::uint32_t>(count));
  return static_cast<int>(place);
}

}  // namespace baleen::math
