#pragma once

// How well yes-or-no decisions find the payers.

#include <cmath>

#include "baleen/metrics/ranks.hpp"

namespace baleen {

struct Confusion {
  double true_positives = 0;
  double false_positives = 0;
  double false_negatives = 0;
  double true_negatives = 0;

  void add(bool pays, bool is_chosen, double times = 1) {
    (pays ? (is_chosen ? true_positives : false_negatives)
          : (is_chosen ? false_positives : true_negatives)) += times;
  }

  Metric precision() const {
    return detail::ratio(true_positives, true_positives + false_positives);
  }
  Metric recall() const { return detail::ratio(true_positives, true_positives + false_negatives); }
  Metric specificity() const {
    return detail::ratio(true_negatives, true_negatives + false_positives);
  }
  Metric g_mean() const {
    return recall() && specificity() ? Metric(std::sqrt(*recall() * *specificity())) : Metric();
  }
  /// The harmonic mean of precision and recall; 0 if there are payers and none is chosen.
  Metric f_score() const {
    return detail::ratio(2 * true_positives,
                         2 * true_positives + false_positives + false_negatives);
  }
};

/// A user is chosen where the decision is above 0.5, so it may be a probability or a 0 or 1.
inline Confusion confusion(Values labels, Values decisions) {
  detail::check_pairs(labels, decisions, "confusion");
  Confusion counts;
  for (std::size_t row = 0; row < labels.size(); ++row)
    counts.add(labels[row] > 0, decisions[row] > 0.5);
  return counts;
}

}  // namespace baleen
