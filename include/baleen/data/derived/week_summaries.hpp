#pragma once

// The shape of each daily series over its last seven days, from AgentLTV's domain knowledge.

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "baleen/data/series.hpp"

namespace baleen {
namespace detail {

inline double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

inline double deviation_of(std::span<const double> values) {
  const double mean = mean_of(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / static_cast<double>(values.size()));
}

inline constexpr std::array kWeekSummaries{"trend",    "variation", "volatility",
                                           "last day", "growth",    "late peak"};

/// A ratio to 0 is missing.
inline std::array<double, kWeekSummaries.size()> summarize_week(std::span<const double, 7> week) {
  const auto ratio = [](double a, double b) { return b == 0 ? kMissing : a / b; };
  std::array<double, 7> changes{};
  std::adjacent_difference(week.begin(), week.end(), changes.begin());
  return {(mean_of(week.last(3)) - mean_of(week.first(3))) / 4,
          ratio(deviation_of(week), mean_of(week)),
          deviation_of(std::span(changes).last(6)),
          week[6],
          ratio(week[6], week[0]),
          std::ranges::max_element(week) - week.begin() >= 5 ? 1.0 : 0.0};
}

}  // namespace detail

/// A missing day counts as zero.
inline void add_week_summaries(const Table& table, std::span<const DailySeries> all, Table& to) {
  require(std::ranges::any_of(all, [](const DailySeries& each) { return each.days.size() >= 7; }),
          "week summaries need a daily series of 7 days or more: columns name_d1 ... name_d7");
  for (const DailySeries& series : all) {
    if (series.days.size() < 7) continue;
    std::array<std::span<const double>, 7> days;
    std::transform(series.days.end() - 7, series.days.end(), days.begin(),
                   [&](const std::string& name) { return table[name].numbers(); });
    std::array<std::vector<double>, detail::kWeekSummaries.size()> columns;
    for (std::size_t row = 0; row < table.rows(); ++row) {
      std::array<double, 7> week{};
      std::ranges::transform(days, week.begin(),
                             [&](auto day) { return std::isnan(day[row]) ? 0 : day[row]; });
      const auto summaries = detail::summarize_week(week);
      for (std::size_t i = 0; i < columns.size(); ++i) columns[i].push_back(summaries[i]);
    }
    for (std::size_t i = 0; i < columns.size(); ++i) {
      to.add(Column::of_numbers(
          message("week to ", series.days.back(), ": ", detail::kWeekSummaries[i]),
          std::move(columns[i])));
    }
  }
}

}  // namespace baleen
