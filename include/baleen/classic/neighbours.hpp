#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <utility>
#include <vector>

#include "baleen/classic/points.hpp"

namespace baleen::classic {

/// The `k` points nearest to each of `others`, the nearest first, but for those that
/// is_barred(other, point). Of equally near ones the first wins, and kNoRow fills up. It measures
/// every pair.
template <class IsBarred>
Rows nearest_among(const Points& points, const Points& others, float mismatch, std::size_t k,
                   ThreadPool& pool, const IsBarred& is_barred) {
  constexpr std::size_t kQueries = 32, kStretch = 256;
  using Near = std::pair<float, Row>;
  const PointTiles tiles(points, mismatch);
  const auto first_below = cpu::learner_kernels().first_below;
  const std::size_t count = points.size();
  Rows result(others.size() * k);
  pool.run_blocks(
      others.size(), kQueries, [&](std::size_t start, std::size_t stop, int /*thread*/) {
        Floats distances(kQueries * kStretch);
        std::array<const float*, kQueries> queries{};
        std::array<float*, kQueries> rows{};
        for (std::size_t q = 0; q < stop - start; ++q)
          queries[q] = others[start + q], rows[q] = &distances[q * kStretch];
        std::vector<Near> nearest((stop - start) * k,
                                  {std::numeric_limits<float>::infinity(), kNoRow});
        for (std::size_t first = 0; first < tiles.size(); first += kStretch) {
          const auto length = static_cast<int>(std::min(kStretch, tiles.size() - first));
          tiles.measure({queries.data(), stop - start}, first, first + length, rows.data());
          for (std::size_t q = 0; q < stop - start; ++q) {
            Near* best = &nearest[q * k];
            for (int at = 0; (at = first_below(rows[q], at, length, best[k - 1].first)) < length;
                 ++at) {
              const Near found{rows[q][at], first + at};
              if (found.second >= count || is_barred(static_cast<Row>(start + q), found.second))
                continue;
              best[k - 1] = found;
              std::rotate(std::upper_bound(best, best + k - 1, found), best + k - 1, best + k);
            }
          }
        }
        std::ranges::transform(nearest, &result[start * k], &Near::second);
      });
  return result;
}

/// The `k` other points nearest to each, point after point.
inline Rows nearest_neighbours(const Points& points, float mismatch, std::size_t k,
                               ThreadPool& pool) {
  return nearest_among(points, points, mismatch, k, pool, std::equal_to<>());
}

}  // namespace baleen::classic
