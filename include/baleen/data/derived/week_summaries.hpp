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

/// The last week of a series.
struct Week {
  static constexpr std::size_t kDays = 7;

  std::span<const std::string> days;

  /// It views the series.
  static std::vector<Week> of(std::span<const DailySeries> all) {
    std::vector<Week> weeks;
    for (const DailySeries& series : all) {
      if (series.days.size() >= kDays) weeks.push_back({std::span(series.days).last(kDays)});
    }
    require(!weeks.empty(),
            "week summaries need a daily series of 7 days or more: columns name_d1 ... name_d7");
    return weeks;
  }

  std::vector<std::string> summary_names() const {
    std::vector<std::string> names;
    names.reserve(detail::kWeekSummaries.size());
    for (const char* name : detail::kWeekSummaries)
      names.push_back(message("week to ", days.back(), ": ", name));
    return names;
  }

  /// A missing day counts as zero.
  static void summarize(GivenColumns by_day, std::size_t rows, NewColumns to) {
    for (std::size_t row = 0; row < rows; ++row) {
      std::array<double, kDays> week{};
      std::ranges::transform(by_day, week.begin(), [&](const double* day) {
        return std::isnan(day[row]) ? 0 : day[row];
      });
      const auto summaries = detail::summarize_week(week);
      for (std::size_t i = 0; i < to.size(); ++i) to[i][row] = summaries[i];
    }
  }
};

inline void add_week_summaries(const Table& table, std::span<const DailySeries> all, Table& to) {
  for (const Week& week : Week::of(all)) {
    to.add_written(week.summary_names(), table.rows(), [&](NewColumns columns) {
      Week::summarize(table.starts_of(week.days), table.rows(), columns);
    });
  }
}

}  // namespace baleen
