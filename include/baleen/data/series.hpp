#pragma once

// Columns name_d1 ... name_dN are one daily series. A network that sees each day on a log scale
// cannot add the days up, so the series' sums are features too.

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "baleen/data/names.hpp"
#include "baleen/data/table.hpp"

namespace baleen {

struct DailySeries {
  /// The first day first.
  std::vector<std::string> days;

  /// Every series of at least three days among the columns for which is_usable(name) holds.
  template <class IsUsable>
  static std::vector<DailySeries> find(const Table& table, const IsUsable& is_usable) {
    std::vector<DailySeries> found;
    for (const Column& column : table.columns()) {
      if (!name_key(column.name()).ends_with("_d1")) continue;
      const std::string stem = column.name().substr(0, column.name().size() - 1);
      DailySeries series;
      for (std::string day = column.name(); table.contains(day) && is_usable(day);
           day = stem + std::to_string(series.days.size() + 1)) {
        series.days.push_back(day);
      }
      if (series.days.size() >= 3) found.push_back(std::move(series));
    }
    std::ranges::sort(found, {}, [](const DailySeries& each) {
      return std::pair(name_key(each.days[0]), each.days[0]);
    });
    return found;
  }

  /// Adds to `summaries` the sums over all the days, their last half and their last quarter, the
  /// number of days that are not zero, and the last such day. A missing day counts as zero.
  void summarize(const Table& table, Table& summaries) const {
    constexpr std::array kNames{"sum", "last half", "last quarter", "active days",
                                "last active day"};
    std::array<std::vector<double>, kNames.size()> values;
    for (std::vector<double>& each : values) each.resize(table.rows());
    for (std::size_t day = 0; day < days.size(); ++day) {
      const std::span<const double> amounts = table[days[day]].numbers();
      for (std::size_t row = 0; row < amounts.size(); ++row) {
        if (amounts[row] == 0 || std::isnan(amounts[row])) continue;
        values[0][row] += amounts[row];
        if (day >= days.size() / 2) values[1][row] += amounts[row];
        if (day >= days.size() * 3 / 4) values[2][row] += amounts[row];
        values[3][row] += 1;
        values[4][row] = static_cast<double>(day + 1);
      }
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
      summaries.add(Column::of_numbers(message(days.front(), " to ", days.back(), ": ", kNames[i]),
                                       std::move(values[i])));
    }
  }
};

}  // namespace baleen
