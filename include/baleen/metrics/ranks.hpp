#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "baleen/core/error.hpp"
#include "baleen/core/rows.hpp"

namespace baleen {

using Values = std::span<const double>;

/// A metric has no value where it is undefined, such as the Gini of labels that are all equal.
using Metric = std::optional<double>;

namespace detail {

inline void check_pairs(Values labels, Values scores, std::string_view metric) {
  require(labels.size() == scores.size(), metric, ": ", labels.size(), " labels but ",
          scores.size(), " scores");
  for (std::size_t row = 0; row < labels.size(); ++row) {
    require(std::isfinite(labels[row]), metric, ": the label in row ", row + 1, " is ",
            labels[row]);
    require(std::isfinite(scores[row]), metric, ": the score in row ", row + 1, " is ",
            scores[row]);
  }
}

inline Metric ratio(double part, double whole) { return whole == 0 ? Metric() : part / whole; }

}  // namespace detail

/// Rows from the highest score to the lowest; tied rows keep their order.
inline Rows ranking(Values scores) {
  std::vector<std::pair<double, Row>> keyed(scores.size());
  for (Row row = 0; row < scores.size(); ++row) {
    require(!std::isnan(scores[row]), "ranking: the score in row ", row + 1, " is missing");
    keyed[row] = {-scores[row], row};
  }
  std::ranges::sort(keyed);
  Rows rows(keyed.size());
  std::ranges::transform(keyed, rows.begin(), &std::pair<double, Row>::second);
  return rows;
}

/// Calls visit(rows, how many rank above them) for each set of tied rows, the highest first.
template <class Visit>
void for_each_tie(Values scores, const Visit& visit) {
  const Rows order = ranking(scores);
  for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
    while (end < order.size() && scores[order[end]] == scores[order[first]]) ++end;
    visit(std::span(order).subspan(first, end - first), first);
  }
}

/// Each value's rank less the mean rank, rising with the value. Ties share their middle rank.
inline std::vector<double> centred_ranks(Values values) {
  std::vector<double> ranks(values.size());
  for_each_tie(values, [&](std::span<const Row> tied, std::size_t above) {
    const double rank =
        static_cast<double>(values.size() - tied.size()) / 2 - static_cast<double>(above);
    for (const Row row : tied) ranks[row] = rank;
  });
  return ranks;
}

}  // namespace baleen
