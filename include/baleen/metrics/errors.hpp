#pragma once

// How far predicted amounts lie from the labels.

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "baleen/metrics/ranks.hpp"

namespace baleen {

struct ErrorSums {
  std::size_t rows = 0;
  double actual = 0;
  double predicted = 0;
  double actual_size = 0;
  double absolute_error = 0;
  double squared_error = 0;

  void add(double label, double prediction, int times = 1) {
    rows += times;
    actual += times * label;
    predicted += times * prediction;
    actual_size += times * std::abs(label);
    absolute_error += times * std::abs(prediction - label);
    squared_error += times * (prediction - label) * (prediction - label);
  }

  Metric mean_actual() const { return per_row(actual); }
  Metric mean_predicted() const { return per_row(predicted); }
  Metric mae() const { return per_row(absolute_error); }
  Metric rmse() const { return rows == 0 ? Metric() : std::sqrt(*per_row(squared_error)); }
  /// The sum of the errors' sizes over the sum of the labels' sizes.
  Metric error_rate() const { return detail::ratio(absolute_error, actual_size); }
  /// How far the predicted total is from the actual one, as a share of it.
  Metric total_bias() const {
    return detail::ratio(std::abs(predicted - actual), std::abs(actual));
  }

 private:
  Metric per_row(double sum) const { return detail::ratio(sum, static_cast<double>(rows)); }
};

inline ErrorSums errors(Values labels, Values predictions) {
  detail::check_pairs(labels, predictions, "errors");
  ErrorSums sums;
  for (std::size_t row = 0; row < labels.size(); ++row) sums.add(labels[row], predictions[row]);
  return sums;
}

/// Tenths of the users by prediction, the highest first. Tied users stay together, in the tenth
/// that holds their middle rank, so some tenths may be empty.
using Deciles = std::array<ErrorSums, 10>;

inline Deciles deciles(Values labels, const Ranked& predictions) {
  detail::check_pairs(labels, predictions.values, "deciles");
  Deciles groups;
  predictions.for_each_tie([&](std::span<const Row> tied, std::size_t above) {
    ErrorSums& group = groups[(2 * above + tied.size()) * groups.size() / (2 * labels.size())];
    for (const Row row : tied) group.add(labels[row], predictions.values[row]);
  });
  return groups;
}

/// The plain mean of the deciles' total bias, over those whose labels do not sum to zero.
inline Metric decile_mape(const Deciles& groups) {
  double sum = 0;
  double count = 0;
  for (const ErrorSums& group : groups) {
    sum += group.total_bias().value_or(0);
    count += group.total_bias() ? 1 : 0;
  }
  return detail::ratio(sum, count);
}

}  // namespace baleen
