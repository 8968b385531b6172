#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include "baleen/core/random.hpp"

namespace baleen {

/// The position of a row in a table or data set.
using Row = std::uint32_t;
using Rows = std::vector<Row>;

inline constexpr Row kNoRow = std::numeric_limits<Row>::max();
inline constexpr std::size_t kMaxRows = std::numeric_limits<std::int32_t>::max();

/// 0 ... count - 1.
inline Rows all_rows(std::size_t count) {
  Rows rows(count);
  std::ranges::iota(rows, Row{0});
  return rows;
}

/// At most `count` of the rows, at random.
inline Rows drawn_rows(Rows rows, std::size_t count, std::uint64_t seed) {
  Random(seed).shuffle(rows);
  rows.resize(std::min(count, rows.size()));
  return rows;
}

/// The values of these rows, in this order.
template <class T>
std::vector<T> picked(std::span<const T> values, std::span<const Row> rows) {
  std::vector<T> result(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) result[i] = values[rows[i]];
  return result;
}

}  // namespace baleen
