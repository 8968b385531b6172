#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace baleen {

/// An integer that orders as the number does; the two zeros are equal.
inline std::uint64_t order_key(double value) {
  const auto bits = std::bit_cast<std::int64_t>(value + 0.0);
  return bits ^ (bits >> 63 | std::uint64_t{1} << 63U);
}

/// A stable sort by key(item), an unsigned integer. It skips the bits in which all keys agree.
template <class T, class Key>
void radix_sort(std::vector<T>& items, std::vector<T>& scratch, const Key& key) {
  constexpr std::size_t kFewItems = 24;
  if (items.size() <= kFewItems) {
    for (auto next = items.begin(); next != items.end(); ++next)
      std::rotate(std::ranges::upper_bound(items.begin(), next, key(*next), {}, key), next,
                  next + 1);
    return;
  }
  const int bits = std::clamp(static_cast<int>(std::bit_width(items.size())) - 1, 5, 11);
  const std::uint64_t mask = (1U << bits) - 1;
  std::uint64_t varying = 0;
  for (const T& item : items) varying |= key(item) ^ key(items[0]);
  scratch.resize(items.size());
  std::array<std::uint32_t, 1U << 11U> starts;
  while (varying != 0) {
    const int shift = std::countr_zero(varying);
    varying &= ~(mask << shift);
    std::fill_n(starts.begin(), mask + 1, 0);
    for (const T& item : items) ++starts[key(item) >> shift & mask];
    for (std::uint32_t digit = 0, start = 0; digit <= mask; ++digit)
      start += std::exchange(starts[digit], start);
    for (const T& item : items) scratch[starts[key(item) >> shift & mask]++] = item;
    items.swap(scratch);
  }
}

}  // namespace baleen
