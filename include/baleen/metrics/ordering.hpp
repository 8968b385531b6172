#pragma once

// How well scores order users. Ties share a rank, so no result depends on the order of the rows.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "baleen/metrics/ranks.hpp"

namespace baleen {
namespace detail {

inline double dot(Values a, Values b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace detail

enum class GiniForm {
  /// 1 for the best order, -1 for the worst and 0 for a constant. Labels may be negative.
  kCentred,
  /// The formula of the ZILN paper's code, for comparing with published figures.
  kPublished,
};

/// The normalised Gini coefficient.
inline Metric gini(Values labels, Values scores, GiniForm form = GiniForm::kCentred) {
  detail::check_pairs(labels, scores, "gini");
  if (std::ranges::adjacent_find(labels, std::not_equal_to()) == labels.end()) return {};
  const double shift =
      form == GiniForm::kCentred ? 0 : std::accumulate(labels.begin(), labels.end(), 0.0) / 2;
  return detail::ratio(detail::dot(labels, centred_ranks(scores)) + shift,
                       detail::dot(labels, centred_ranks(labels)) + shift);
}

/// The Gini over the rows whose label satisfies `keep`, such as payers or whales.
template <class Keep>
Metric gini_among(Values labels, Values scores, const Keep& keep) {
  detail::check_pairs(labels, scores, "gini");
  std::vector<double> kept_labels;
  std::vector<double> kept_scores;
  for (std::size_t row = 0; row < labels.size(); ++row) {
    if (!keep(labels[row])) continue;
    kept_labels.push_back(labels[row]);
    kept_scores.push_back(scores[row]);
  }
  return gini(kept_labels, kept_scores);
}

/// The chance that a payer outscores a non-payer; a tie counts half.
inline Metric auc(Values labels, Values scores) {
  detail::check_pairs(labels, scores, "auc");
  std::vector<double> paid(labels.size());
  std::ranges::transform(labels, paid.begin(), [](double label) { return label > 0 ? 1 : 0; });
  const Metric lift = gini(paid, scores);
  return lift ? (1 + *lift) / 2 : lift;
}

inline Metric spearman(Values labels, Values scores) {
  detail::check_pairs(labels, scores, "spearman");
  const std::vector<double> a = centred_ranks(labels);
  const std::vector<double> b = centred_ranks(scores);
  return detail::ratio(detail::dot(a, b), std::sqrt(detail::dot(a, a) * detail::dot(b, b)));
}

}  // namespace baleen
