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
inline Metric gini(const Ranked& labels, const Ranked& scores, GiniForm form = GiniForm::kCentred) {
  const Values y = labels.values;
  detail::check_pairs(y, scores.values, "gini");
  if (std::ranges::adjacent_find(y, std::not_equal_to()) == y.end()) return {};
  const double shift =
      form == GiniForm::kCentred ? 0 : std::accumulate(y.begin(), y.end(), 0.0) / 2;
  return detail::ratio(detail::dot(y, scores.centred_ranks()) + shift,
                       detail::dot(y, labels.centred_ranks()) + shift);
}

/// The Gini over the rows whose label satisfies `keep`, such as payers or whales.
template <class Keep>
Metric gini_among(Values labels, Values scores, const Keep& keep,
                  const Sorter& sort = sort_on_cpu) {
  detail::check_pairs(labels, scores, "gini");
  std::vector<double> kept_labels;
  std::vector<double> kept_scores;
  for (std::size_t row = 0; row < labels.size(); ++row) {
    if (!keep(labels[row])) continue;
    kept_labels.push_back(labels[row]);
    kept_scores.push_back(scores[row]);
  }
  return gini({kept_labels, sort}, {kept_scores, sort});
}

/// The chance that a payer outscores a non-payer; a tie counts half.
inline Metric auc(Values labels, const Ranked& scores) {
  detail::check_pairs(labels, scores.values, "auc");
  std::vector<double> paid(labels.size());
  std::ranges::transform(labels, paid.begin(), [](double label) { return label > 0 ? 1 : 0; });
  const double payers = std::accumulate(paid.begin(), paid.end(), 0.0);
  const Metric lead = detail::ratio(detail::dot(paid, scores.centred_ranks()),
                                    payers * (static_cast<double>(paid.size()) - payers));
  return lead ? 0.5 + *lead : lead;
}

inline Metric spearman(const Ranked& labels, const Ranked& scores) {
  detail::check_pairs(labels.values, scores.values, "spearman");
  const std::vector<double> a = labels.centred_ranks();
  const std::vector<double> b = scores.centred_ranks();
  return detail::ratio(detail::dot(a, b), std::sqrt(detail::dot(a, a) * detail::dot(b, b)));
}

}  // namespace baleen
