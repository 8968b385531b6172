#pragma once

// From a model's raw amount to its score. Each constant is fitted to held-out predictions and then
// stored, so a user's score never depends on the other rows.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "baleen/core/cluster.hpp"
#include "baleen/metrics/ranks.hpp"

namespace baleen {

/// Held-out rows: their labels, the model's raw amounts, and weights, which may be empty.
struct CalibrationRows {
  Values labels;
  Values amounts;
  Values weights{};
  const Cluster* cluster = &kAlone;

  /// The weighted sum of term(label, amount).
  template <class Term>
  double sum(const Term& term) const {
    double total = 0;
    for (std::size_t i = 0; i < labels.size(); ++i)
      total += (weights.empty() ? 1 : weights[i]) * term(labels[i], amounts[i]);
    return cluster->sum(total);
  }

  template <class Term>
  double mean(const Term& term) const {
    const double total = sum(term);
    return total / sum([](double, double) { return 1; });
  }

  /// Of one of its lists, as Cluster::sample.
  std::vector<double> sample(Values own) const {
    return cluster->sample(std::vector(own.begin(), own.end()));
  }
};

struct Calibration {
  double factor = 1;
  /// For amounts below 0.
  double negative_factor = 1;
  double shift = 0;

  double operator()(double amount) const {
    return amount * (amount < 0 ? negative_factor : factor) + shift;
  }

  bool operator==(const Calibration&) const = default;

  /// Multiplies gains by a factor and divides losses by it, so that the totals match and neither
  /// the order nor a sign changes.
  static Calibration matching_total(const CalibrationRows& rows, std::string_view target) {
    const double actual = rows.sum([](double y, double) { return y; });
    const double gains = rows.sum([](double, double v) { return std::max(v, 0.0); });
    const double losses = rows.sum([](double, double v) { return std::max(-v, 0.0); });
    const double root = std::hypot(actual, 2 * std::sqrt(gains) * std::sqrt(losses));
    const double factor = actual > 0 ? (root + actual) / (2 * gains) : 2 * losses / (root - actual);
    require(factor > 0 && std::isfinite(factor), "cannot calibrate: on held-out rows '", target,
            "' adds up to ", actual, " and the predictions to ", gains - losses,
            ", and no factor turns one into the other; the setting match_total=false skips "
            "calibration");
    return {factor, 1 / factor};
  }

  /// The least-squares line through the means, or a slope of 1 where that would not rise.
  static Calibration line(const CalibrationRows& rows) {
    const double label = rows.mean([](double y, double) { return y; });
    const double amount = rows.mean([](double, double v) { return v; });
    const double products =
        rows.sum([&](double y, double v) { return (y - label) * (v - amount); });
    const double slope =
        products / rows.sum([&](double, double v) { return (v - amount) * (v - amount); });
    const double factor = slope > 0 && std::isfinite(slope) ? slope : 1;
    return {factor, factor, label - factor * amount};
  }

  /// Moves the shift so that the totals still match once scores are held within the bounds.
  void allow_for_bounds(const CalibrationRows& rows, double lowest, double highest) {
    double low = shift - (highest - lowest), high = shift + (highest - lowest);
    for (int halvings = 0; halvings < 50; ++halvings) {
      shift = std::midpoint(low, high);
      const double excess =
          rows.sum([&](double y, double v) { return std::clamp((*this)(v), lowest, highest) - y; });
      (excess > 0 ? high : low) = shift;
    }
  }

  /// Lowers all scores by the least amount after which at most `share` of the users who score above
  /// 0 have a negative label, but by no more than `most`.
  void limit_false_positives(const CalibrationRows& rows, double share, double most) {
    const std::vector<double> labels = rows.sample(rows.labels),
                              amounts = rows.sample(rows.amounts),
                              weights = rows.sample(rows.weights);
    double above = 0, negative = 0, cut = 0;
    bool is_met = true;
    Ranked(amounts).for_each_tie([&](std::span<const Row> tied, std::size_t /*above*/) {
      const double score = (*this)(amounts[tied[0]]);
      if (score <= 0) return;
      if (is_met) cut = score;
      for (const Row row : tied) {
        const double weight = weights.empty() ? 1 : weights[row];
        above += weight;
        negative += labels[row] < 0 ? weight : 0;
      }
      is_met = negative <= share * above;
    });
    // A little more, so that rounding leaves nobody at the cut above 0.
    if (!is_met) shift -= std::min(cut * (1 + 1e-9), most);
  }
};

}  // namespace baleen
