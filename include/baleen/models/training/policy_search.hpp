#pragma once

// The search for the settings of an OutputPolicy, as in the AgentLTV paper.

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "baleen/core/thread_pool.hpp"
#include "baleen/metrics/ordering.hpp"
#include "baleen/models/calibration.hpp"
#include "baleen/models/output_policy.hpp"

namespace baleen {

/// A network's three outputs on held-out rows, whose `amounts` are its means.
struct PolicyRows {
  CalibrationRows rows;
  Values quantiles;
  Values negative_probabilities;

  std::vector<double> amounts(const OutputPolicy& policy) const {
    std::vector<double> result(rows.labels.size());
    for (std::size_t i = 0; i < result.size(); ++i)
      result[i] = policy(rows.amounts[i], quantiles[i], negative_probabilities[i]);
    return result;
  }
};

/// The paper's 360 combinations, less those that discount after the minimum, which has no effect.
/// Its smallest sizes are dollars; these are shares of the labels' mean size.
inline std::vector<OutputPolicy> policy_grid(Values training_labels) {
  std::vector<double> sorted(training_labels.begin(), training_labels.end());
  std::ranges::sort(sorted);
  const auto count = static_cast<double>(sorted.size());
  const auto negative = static_cast<double>(std::ranges::lower_bound(sorted, 0.0) - sorted.begin());
  double size = 0;
  for (const double label : sorted) size += std::abs(label) / count;
  const std::size_t tail = sorted.size() / 1000;
  // Where fewer than one in a thousand pay, the quantile is 0 and would erase every score.
  const double highest = sorted.rbegin()[static_cast<std::ptrdiff_t>(tail)];
  std::vector<OutputPolicy> grid;
  for (const double share : {0.0, 0.1, 0.2, 0.3, 0.4}) {
    for (const auto& [takes_minimum, discount] :
         {std::pair{false, 0.0}, {false, 0.2}, {false, 0.35}, {true, 0.0}}) {
      // The paper always has a limit. Where refunds are rare, each of its three zeroes the whales.
      for (const double limit : {1.0, 0.55, 0.65, 0.75}) {
        for (const double smallest : {0.0, 0.01, 0.02, 0.04}) {
          grid.push_back({sorted[tail], highest > 0 ? highest : sorted.back(),
                          (count - negative + 0.5) / (negative + 0.5), share, takes_minimum,
                          discount, limit, smallest * size});
        }
      }
    }
  }
  return grid;
}

/// The policy whose amounts, after calibrate(rows), have the best AgentLTV score. Its 60 dollars of
/// RMSE are here a quarter of the labels' deviation. The first wins a tie.
template <class Calibrate>
OutputPolicy best_policy(const std::vector<OutputPolicy>& grid, const PolicyRows& held_out,
                         const Calibrate& calibrate, ThreadPool& pool) {
  const CalibrationRows& rows = held_out.rows;
  const Ranked labels(rows.labels);
  const double mean = rows.mean([](double y, double) { return y; });
  const double variance = rows.mean([&](double y, double) { return (y - mean) * (y - mean); });
  std::vector<double> totals(grid.size());
  pool.run(static_cast<int>(grid.size()), [&](int i, int /*thread*/) {
    std::vector<double> scores = held_out.amounts(grid[i]);
    const CalibrationRows own{rows.labels, scores, rows.weights};
    std::ranges::transform(scores, scores.begin(), calibrate(own));
    const Ranked ranked(scores);
    const double squares =
        own.mean([](double y, double score) { return (y - score) * (y - score); });
    const double bias = std::abs(own.mean([](double y, double score) { return score - y; }));
    totals[i] = 0.35 * gini(labels, ranked).value_or(0) / 0.2 +
                0.25 * spearman(labels, ranked).value_or(0) / 0.3 -
                0.2 * std::sqrt(detail::ratio(squares, variance).value_or(0)) / 0.25 -
                0.2 * std::min(1.0, detail::ratio(bias, 0.34 * std::abs(mean)).value_or(0));
  });
  return grid[std::ranges::max_element(totals) - totals.begin()];
}

}  // namespace baleen
