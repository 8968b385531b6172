#pragma once

// From a candidate's predictions to its outcome. No candidate or agent has a say in this.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "baleen/data/splits.hpp"
#include "baleen/metrics/errors.hpp"
#include "baleen/metrics/ordering.hpp"
#include "baleen/search/trial.hpp"

namespace baleen::search {

/// Throws if a score is not finite. `users` groups the rows whose errors go together. Weights count
/// in the total alone, as they do in calibration.
inline Outcome measure(const Ranked& labels, Values scores, const Grouping& users,
                       Values weights = {}) {
  const Values y = labels.values;
  const ErrorSums sums = errors(y, scores);
  const Ranked ranked(scores);
  Outcome outcome{
      .status = Status::kScored,
      .measures = {gini(labels, ranked).value_or(0), spearman(labels, ranked).value_or(0),
                   *sums.rmse(), *sums.error_rate()}};
  require(std::isfinite(outcome.measures.rmse), "the squared errors are too large to add up");

  std::vector<double> misses(users.count);
  double actual = 0, above_zero = 0, losses = 0;
  for (std::size_t row = 0; row < y.size(); ++row) {
    const double weight = weights.empty() ? 1 : weights[row];
    actual += weight * y[row];
    misses[users.of_row[row]] += weight * (scores[row] - y[row]);
    if (scores[row] > 0) ++above_zero, losses += y[row] < 0 ? 1 : 0;
  }
  for (double& miss : misses) miss /= actual != 0 ? std::abs(actual) : sums.actual_size;
  outcome.total_error = std::accumulate(misses.begin(), misses.end(), 0.0);
  for (double& miss : misses) miss -= outcome.total_error / users.count;
  outcome.total_noise = std::sqrt(baleen::detail::dot(misses, misses));

  Diagnostics& diagnostics = outcome.diagnostics;
  diagnostics.false_positives = losses / std::max(above_zero, 1.0);
  const Deciles tenths = deciles(y, ranked);
  for (std::size_t i = 0; i < tenths.size(); ++i)
    diagnostics.bucket_bias[i == 0  ? 2
                            : i < 5 ? 1
                                    : 0] +=
        (tenths[i].predicted - tenths[i].actual) / sums.actual_size;
  return outcome;
}

}  // namespace baleen::search
