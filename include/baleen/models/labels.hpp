#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "baleen/data/sample.hpp"

namespace baleen {

/// Holds an expected value between `lowest` and the chance of paying times `highest`: no payer is
/// expected to bring more than the largest training label.
inline double bounded(double value, double pay_probability, double lowest, double highest,
                      std::uint8_t& flags) {
  const double held = std::clamp(value, lowest, std::max(0.0, pay_probability) * highest);
  // Where all payers pay one price, the bound trims rounding and noise; that is not worth a flag.
  if (std::abs(value) > 1.1 * std::abs(held)) flags |= kCapped;
  return held;
}

/// The training labels' own moments, in money. Networks start from them and are bounded by them.
struct LabelSummary {
  std::size_t rows = 0;
  std::size_t payers = 0;
  std::size_t negative_rows = 0;
  double positive_total = 0;
  double negative_total = 0;
  double smallest = 0;
  double largest = 0;
  /// The payers' geometric mean. Networks count money in this unit, so currency does not matter.
  double unit = 1;
  /// The standard deviation of the payers' log amounts.
  double log_deviation = 0;
  double whale_threshold = 0;
  /// Of all the labels.
  double deviation = 0;

  double mean() const { return (positive_total + negative_total) / static_cast<double>(rows); }

  /// A `whale_threshold` of 0 chooses the 99.3rd percentile, or the payers' median if that is more.
  static LabelSummary of(const Column& target, std::span<const Row> rows, double whale_threshold,
                         const Cluster& cluster = kAlone) {
    require(whale_threshold >= 0 && std::isfinite(whale_threshold),
            "the whale threshold must be positive, not ", whale_threshold);
    const std::span<const double> labels = checked_labels(target);
    LabelSummary own;
    std::vector<double> paid;
    for (const Row row : rows) {
      const double label = labels[row];
      if (label > 0) paid.push_back(label);
      (label > 0 ? own.positive_total : own.negative_total) += label;
      own.negative_rows += label < 0 ? 1 : 0;
      own.smallest = std::min(own.smallest, label);
    }
    std::ranges::sort(paid);
    LabelSummary summary{cluster.count(rows.size()),
                         cluster.count(paid.size()),
                         cluster.count(own.negative_rows),
                         cluster.sum(own.positive_total),
                         cluster.sum(own.negative_total),
                         cluster.min(own.smallest),
                         cluster.max(paid.empty() ? 0 : paid.back())};
    require(summary.payers > 0, "there are no payers to learn from: the target '", target.name(),
            "' is never above 0");
    summary.measure_payers(paid, cluster);
    require(summary.largest / summary.unit < 1e30 && std::isfinite(summary.positive_total),
            "the target '", target.name(), "' holds ", summary.largest,
            ", which is too far above its other values");
    double squares = 0;
    for (const Row row : rows)
      squares += std::pow((labels[row] - summary.mean()) / summary.unit, 2);
    summary.deviation =
        summary.unit * std::sqrt(cluster.sum(squares) / static_cast<double>(summary.rows));
    require(whale_threshold <= summary.largest,
            "there are no whales to learn from: the threshold is ", whale_threshold,
            " and the largest label is ", summary.largest);
    summary.whale_threshold = whale_threshold > 0
                                  ? whale_threshold
                                  : summary.usual_threshold(cluster.sample(std::move(paid)));
    return summary;
  }

 private:
  void measure_payers(std::span<const double> paid, const Cluster& cluster) {
    const auto count = static_cast<double>(payers);
    double log_mean = 0, variance = 0;
    for (const double amount : paid) log_mean += std::log(amount) / count;
    log_mean = cluster.sum(log_mean);
    for (const double amount : paid) variance += std::pow(std::log(amount) - log_mean, 2) / count;
    unit = std::exp(log_mean);
    log_deviation = std::sqrt(cluster.sum(variance));
  }

  /// From all the payers' labels, or a sample.
  double usual_threshold(std::vector<double> paid) const {
    const std::size_t whales = std::min((rows * 7 + 999) / 1000, (payers + 1) / 2);
    const auto last =
        paid.begin() + static_cast<std::ptrdiff_t>((whales - 1) * paid.size() / payers);
    std::ranges::nth_element(paid, last, std::greater());
    return *last;
  }
};

}  // namespace baleen
