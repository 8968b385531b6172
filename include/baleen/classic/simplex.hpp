#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

namespace baleen::classic {

/// Nelder and Mead's search for the least value of a function of a few numbers, started a second
/// time from its answer in case the simplex had collapsed. NaN counts as infinitely bad.
template <std::size_t Size, class Function>
std::array<double, Size> minimize(std::array<double, Size> start, const Function& function) {
  using Point = std::array<double, Size>;
  using Corner = std::pair<double, Point>;
  const auto corner_at = [&](const Point& point) {
    const double value = function(point);
    return Corner{std::isnan(value) ? std::numeric_limits<double>::infinity() : value, point};
  };
  const auto along = [&](Point from, const Point& to, double share) {
    for (std::size_t i = 0; i < Size; ++i) from[i] += share * (to[i] - from[i]);
    return corner_at(from);
  };
  for (const double width : {1.0, 0.1}) {
    std::array<Corner, Size + 1> corners;
    for (std::size_t i = 0; i <= Size; ++i) {
      Point point = start;
      if (i < Size) point[i] += width;
      corners[i] = corner_at(point);
    }
    for (int step = 0; step < 2000; ++step) {
      std::ranges::sort(corners);
      Corner& worst = corners.back();
      if (worst.first - corners[0].first <= 1e-11 * (1 + std::abs(corners[0].first))) break;
      Point centre{};
      for (std::size_t i = 0; i < Size * Size; ++i)
        centre[i % Size] += corners[i / Size].second[i % Size] / Size;
      const Corner mirrored = along(centre, worst.second, -1);
      if (mirrored.first < corners[Size - 1].first) {
        worst = mirrored.first < corners[0].first
                    ? std::min(mirrored, along(centre, worst.second, -2))
                    : mirrored;
      } else if (const Corner near = along(centre, worst.second, mirrored < worst ? -0.5 : 0.5);
                 near < std::min(mirrored, worst)) {
        worst = near;
      } else {
        for (std::size_t i = 1; i <= Size; ++i)
          corners[i] = along(corners[0].second, corners[i].second, 0.5);
      }
    }
    start = std::ranges::min(corners).second;
  }
  return start;
}

}  // namespace baleen::classic
