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

  std::vector<std::string> summary_names() const {
    std::vector<std::string> names;
    for (const char* name : {"sum", "last half", "last quarter", "active days", "last active day"})
      names.push_back(message(days.front(), " to ", days.back(), ": ", name));
    return names;
  }

  /// The sums over all the days, their last half and their last quarter, the number of days that
  /// are not zero, and the last such day. A missing day counts as zero.
  static void summarize(GivenColumns by_day, std::size_t rows, NewColumns to) {
    for (double* column : to) std::fill_n(column, rows, 0.0);
    for (std::size_t day = 0; day < by_day.size(); ++day) {
      for (std::size_t row = 0; row < rows; ++row) {
        const double amount = by_day[day][row];
        if (amount == 0 || std::isnan(amount)) continue;
        to[0][row] += amount;
        if (day >= by_day.size() / 2) to[1][row] += amount;
        if (day >= by_day.size() * 3 / 4) to[2][row] += amount;
        to[3][row] += 1;
        to[4][row] = static_cast<double>(day + 1);
      }
    }
  }

  void summarize(const Table& table, Table& summaries) const {
    summaries.add_written(summary_names(), table.rows(), [&](NewColumns to) {
      summarize(table.starts_of(days), table.rows(), to);
    });
  }
};

}  // namespace baleen
