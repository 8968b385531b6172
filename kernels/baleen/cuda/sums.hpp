#pragma once

// Sums that many blocks add to at once. They are integers, so their order cannot change a result.

#include <cmath>
#include <cstdint>
#include <cstring>

#include "baleen/cuda/program.hpp"

namespace baleen::gpu {

template <class To, class From>
BALEEN_FORMULA To bits_as(From value) {
  static_assert(sizeof(To) == sizeof(From));
  To result;
  std::memcpy(&result, &value, sizeof result);
  return result;
}

/// A cell counts in units of 2^-36, about 1e-11, and holds up to 2^27.
inline constexpr float kCellUnit = 0x1p-36F;
inline constexpr float kLargestCell = 0x1p27F;

BALEEN_FORMULA inline unsigned long long to_cell(float value) {
  return static_cast<unsigned long long>(llrintf(value * (1 / kCellUnit)));
}

BALEEN_FORMULA inline float from_cell(unsigned long long cell) {
  return static_cast<float>(static_cast<long long>(cell)) * kCellUnit;
}

/// Adds a float of any size, not negative, to the bin for its exponent.
template <class Block>
BALEEN_FORMULA void add_to_bins(unsigned long long* bins, float value) {
  const auto bits = bits_as<std::uint32_t>(value);
  const std::uint32_t exponent = bits >> 23U & 0xffU;
  const unsigned long long mantissa = (bits & 0x7fffffU) | 0x800000U;
  if (exponent > 0) Block::atomic_add(bins + exponent / 8, mantissa << exponent % 8);
}

template <class Block>
BALEEN_FORMULA float total_of_bins(const Block& block, const unsigned long long* bins) {
  static_assert(kNormBins == kLanes);
  return block.sum([&](int bin) { return ldexpf(static_cast<float>(bins[bin]), 8 * bin - 150); });
}

}  // namespace baleen::gpu
