#pragma once

// Beside a target `ltv`, columns ltv_by_7d, ltv_by_30d, ... hold the same label over shorter
// horizons. Any of them is missing for a user who is too young. None is ever a feature.

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "baleen/core/cluster.hpp"
#include "baleen/data/names.hpp"
#include "baleen/data/table.hpp"

namespace baleen {

inline std::string horizon_column(const std::string& target, std::int64_t days) {
  return message(target, "_by_", days, 'd');
}

namespace detail {

/// The stem and the days of a name like ltv_by_7d. Any other name is its own stem, and lasts
/// longest.
inline std::pair<std::string, double> split_horizon(const std::string& column) {
  const std::string name = name_key(column);
  const std::size_t at = name.rfind("_by_");
  if (at == std::string::npos || !name.ends_with('d')) return {name, HUGE_VAL};
  const std::optional<double> days = parse_number(name.substr(at + 4, name.size() - at - 5));
  return days > 0 ? std::pair(name.substr(0, at), *days) : std::pair(name, HUGE_VAL);
}

}  // namespace detail

/// The columns that hold the target's label over any horizon, itself too, from the shortest.
inline std::vector<std::string> horizon_columns(const Table& table, const std::string& target) {
  std::multimap<double, std::string> found;
  for (const Column& column : table.columns()) {
    const auto [stem, days] = detail::split_horizon(column.name());
    // A column that differs from the target only in spelling is another column.
    const bool is_lookalike =
        column.name() != target && name_key(column.name()) == name_key(target);
    if (stem == detail::split_horizon(target).first && !is_lookalike)
      found.emplace(days, column.name());
  }
  std::vector<std::string> names;
  for (const auto& each : found) names.push_back(each.second);
  return names;
}

/// The rows whose target is not missing.
inline Rows labelled_rows(const Column& target, const Cluster& cluster = kAlone) {
  Rows rows = all_rows(target.size());
  const std::span<const double> labels = target.numbers();
  std::erase_if(rows, [&](Row row) { return std::isnan(labels[row]); });
  require(cluster.any(!rows.empty()), "no user has completed the horizon of '", target.name(), "'");
  return rows;
}

/// The table without the users who have completed only shorter horizons, if there are any.
inline std::optional<Table> without_young_users(const Table& table, const std::string& target,
                                                const Cluster& cluster = kAlone) {
  if (horizon_columns(table, target).size() < 2) return {};
  const Rows rows = labelled_rows(table[target], cluster);
  return rows.size() == table.rows() ? std::nullopt : std::optional(table.take(rows));
}

/// What each user brought from one horizon to the next.
struct HorizonGains {
  /// Up to the target, which is the last.
  std::vector<std::string> names{};
  /// For each horizon and row; NaN unless the user has completed it.
  std::vector<std::vector<double>> gains{};

  static HorizonGains of(const Table& table, const std::string& target) {
    HorizonGains result{horizon_columns(table, table[target].name())};
    result.names.erase(std::ranges::find(result.names, target) + 1, result.names.end());
    require(result.names.size() > 1,
            "this model needs labels over shorter horizons, in columns such as '",
            horizon_column(detail::split_horizon(target).first, 7),
            "'; of a log, ask for them with --horizon 7d,30d,90d");
    std::span<const double> before;
    for (const std::string& name : result.names) {
      const std::span<const double> labels = table[name].numbers();
      std::vector<double>& gains = result.gains.emplace_back(labels.begin(), labels.end());
      for (std::size_t row = 0; row < gains.size(); ++row) {
        require(!std::isinf(labels[row]), "the label '", name, "' is infinite in row ", row + 1);
        if (before.empty()) continue;
        require(std::isnan(labels[row]) || !std::isnan(before[row]), "row ", row + 1, " has '",
                name,
                "', but lacks the label of a shorter horizon; write 0 for a user who paid nothing");
        gains[row] -= before[row];
      }
      before = labels;
    }
    return result;
  }
};

}  // namespace baleen
