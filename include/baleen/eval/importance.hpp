#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "baleen/models/model.hpp"

namespace baleen {

struct Importance {
  std::string name;
  /// How much the Gini falls when the column is shuffled among the users.
  double gini_lost;
};

/// For any model, on a table with labels; the largest first. A daily series is shuffled as one.
inline std::vector<Importance> shuffled_importance(const Model& model, const Table& table,
                                                   Values labels,
                                                   const PredictOptions& options = {}) {
  std::vector<std::pair<std::string, std::vector<std::string>>> groups;
  std::set<std::string> days;
  for (const DailySeries& series : model.source().series) {
    groups.emplace_back(message(series.days.front(), " to ", series.days.back()), series.days);
    days.insert(series.days.begin(), series.days.end());
  }
  for (const std::string& name : model.source().number_columns()) {
    if (!days.contains(name)) groups.push_back({name, {name}});
  }
  for (const CategoryFeature& feature : model.source().categories)
    groups.push_back({feature.name, {feature.name}});

  Rows order = all_rows(table.rows());
  Random().shuffle(order);
  const Ranked by_label(labels);
  const auto gini_of = [&](const Table& users) {
    const std::vector<double> scores = model.predict(users, options).ltv;
    return gini(by_label, scores).value_or(0);
  };
  const double whole = gini_of(table);
  std::vector<Importance> result;
  Table changed = table;
  for (const auto& [name, columns] : groups) {
    for (const std::string& column : columns) changed.replace(table[column].take(order));
    result.push_back({name, whole - gini_of(changed)});
    for (const std::string& column : columns) changed.replace(table[column]);
  }
  std::ranges::stable_sort(result, std::greater(), &Importance::gini_lost);
  return result;
}

}  // namespace baleen
