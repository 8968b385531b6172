#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <vector>

namespace baleen {

/// The position of a row in a table or data set.
using Row = std::uint32_t;
using Rows = std::vector<Row>;

inline constexpr std::size_t kMaxRows = std::numeric_limits<std::int32_t>::max();

/// 0 ... count - 1.
inline Rows all_rows(std::size_t count) {
  Rows rows(count);
  std::iota(rows.begin(), rows.end(), Row{0});
  return rows;
}

}  // namespace baleen
