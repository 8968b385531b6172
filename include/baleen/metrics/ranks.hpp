#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "baleen/core/error.hpp"
#include "baleen/core/radix_sort.hpp"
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

/// Gives the rows from the highest value to the lowest; tied rows keep their order.
using Sorter = std::function<Rows(Values)>;

inline Rows sort_on_cpu(Values values) {
  using Keyed = std::pair<std::uint64_t, Row>;
  std::vector<Keyed> keyed(values.size()), scratch;
  for (Row row = 0; row < values.size(); ++row) keyed[row] = {order_key(-values[row]), row};
  radix_sort(keyed, scratch, [](const Keyed& each) { return each.first; });
  Rows rows(keyed.size());
  std::ranges::transform(keyed, rows.begin(), &Keyed::second);
  return rows;
}

/// A view of values with their order. Any values convert to it; to sort once for several metrics,
/// or on a device, make it yourself.
struct Ranked {
  template <std::convertible_to<Values> Range>
  Ranked(const Range& range, const Sorter& sort = sort_on_cpu) : values(range) {
    for (std::size_t row = 0; row < values.size(); ++row) {
      require(!std::isnan(values[row]), "the value in row ", row + 1,
              " is missing, so it has no rank");
    }
    order = sort(values);
  }

  /// Calls visit(rows, how many rank above them) for each set of tied rows, the highest first.
  template <class Visit>
  void for_each_tie(const Visit& visit) const {
    for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
      while (end < order.size() && values[order[end]] == values[order[first]]) ++end;
      visit(std::span(order).subspan(first, end - first), first);
    }
  }

  /// Each value's rank less the mean rank, rising with the value. Ties share their middle rank.
  std::vector<double> centred_ranks() const {
    std::vector<double> ranks(values.size());
    for_each_tie([&](std::span<const Row> tied, std::size_t above) {
      const double rank =
          static_cast<double>(values.size() - tied.size()) / 2 - static_cast<double>(above);
      for (const Row row : tied) ranks[row] = rank;
    });
    return ranks;
  }

  Values values;
  /// From the highest value to the lowest.
  Rows order;
};

}  // namespace baleen
