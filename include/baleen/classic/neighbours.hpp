#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <utility>
#include <vector>

#include "baleen/classic/points.hpp"

namespace baleen::classic {

/// Finds the `k` points nearest to others by measuring every pair. One for each thread.
class NearestSearch {
 public:
  static constexpr std::size_t kQueries = 32;

  NearestSearch(const PointTiles& tiles, std::size_t k)
      : tiles_(tiles), k_(k), nearest_(kQueries * k) {}

  /// Fills the places of others first ... end - 1 in `result`: the nearest first, but for those
  /// that is_barred(other, point). Of equally near ones the first wins, and kNoRow fills up.
  template <class IsBarred>
  void find(const Points& others, std::size_t first, std::size_t end, Row* result,
            const IsBarred& is_barred) {
    for (; first < end; first += kQueries) {
      const std::size_t count = std::min(kQueries, end - first);
      find_some(others, first, count, is_barred);
      std::ranges::transform(std::span(nearest_).first(count * k_), result + first * k_,
                             &Near::second);
    }
  }

  static bool bars_none(Row /*other*/, Row /*point*/) { return false; }

 private:
  static constexpr std::size_t kStretch = 256;
  using Near = std::pair<float, Row>;

  template <class IsBarred>
  void find_some(const Points& others, std::size_t start, std::size_t count,
                 const IsBarred& is_barred) {
    const auto first_below = cpu::learner_kernels().first_below;
    std::array<const float*, kQueries> queries{};
    std::array<float*, kQueries> rows{};
    for (std::size_t q = 0; q < count; ++q)
      queries[q] = others[start + q], rows[q] = &distances_[q * kStretch];
    std::fill_n(nearest_.begin(), count * k_, Near{std::numeric_limits<float>::infinity(), kNoRow});
    for (std::size_t first = 0; first < tiles_.size(); first += kStretch) {
      const auto length = static_cast<int>(std::min(kStretch, tiles_.size() - first));
      tiles_.measure({queries.data(), count}, first, first + length, rows.data());
      for (std::size_t q = 0; q < count; ++q) {
        Near* best = &nearest_[q * k_];
        Near* last = best + k_ - 1;
        for (int at = 0; (at = first_below(rows[q], at, length, last->first)) < length; ++at) {
          const Near found{rows[q][at], first + at};
          if (found.second >= tiles_.count() ||
              is_barred(static_cast<Row>(start + q), found.second))
            continue;
          *last = found;
          std::rotate(std::upper_bound(best, last, found), last, last + 1);
        }
      }
    }
  }

  const PointTiles& tiles_;
  std::size_t k_;
  std::vector<Near> nearest_;
  Floats distances_ = Floats(kQueries * kStretch);
};

/// NearestSearch::find for all of `others`.
template <class IsBarred>
Rows nearest_among(const PointTiles& tiles, const Points& others, std::size_t k, ThreadPool& pool,
                   const IsBarred& is_barred) {
  Rows result(others.size() * k);
  pool.run_blocks(others.size(), NearestSearch::kQueries,
                  [&](std::size_t first, std::size_t end, int /*thread*/) {
                    NearestSearch(tiles, k).find(others, first, end, result.data(), is_barred);
                  });
  return result;
}

/// The `k` other points nearest to each, point after point.
inline Rows nearest_neighbours(const Points& points, float mismatch, std::size_t k,
                               ThreadPool& pool) {
  return nearest_among({points, mismatch}, points, k, pool, std::equal_to<>());
}

}  // namespace baleen::classic
