#pragma once

#include <cstdint>

#include "baleen/math/number.hpp"

namespace baleen::math {

/// A 32-bit hash of two numbers. Noise drawn from counters is the same on any thread or device.
BALEEN_FORMULA constexpr std::uint32_t mix(std::uint32_t key, std::uint32_t counter) {
  std::uint32_t x = key ^ (counter * 0x9e3779b9U + 0x7f4a7c15U);
  x = (x ^ (x >> 16U)) * 0x85ebca6bU;
  x = (x ^ (x >> 13U)) * 0xc2b2ae35U;
  return x ^ (x >> 16U);
}

constexpr std::uint32_t seed_key(std::uint64_t seed) {
  return mix(static_cast<std::uint32_t>(seed), seed >> 32U);
}

/// Uniform on (0, 1).
BALEEN_FORMULA constexpr float uniform_noise(std::uint32_t key, std::uint32_t counter) {
  return (static_cast<float>(static_cast<std::int32_t>(mix(key, counter) >> 9U)) + 0.5F) * 0x1p-23F;
}

}  // namespace baleen::math
