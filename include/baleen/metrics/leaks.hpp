#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "baleen/core/random.hpp"
#include "baleen/data/sample.hpp"
#include "baleen/metrics/ordering.hpp"

namespace baleen {

/// The features that alone all but determine the label: they rank it with a Spearman correlation,
/// or tell payers from others with a Gini, of 0.98 or more in size. Such a column was usually
/// computed after the fact. It looks at a few thousand rows of each rank.
inline std::vector<std::string> suspected_leaks(const Sample& sample) {
  constexpr std::size_t kOfEachClass = 1500, kFewestRows = 50;
  constexpr double kSuspect = 0.98;
  const std::vector<double>& all = sample.labels.values;
  Rows rows;
  std::size_t smaller_class = kOfEachClass;
  for (const bool pays : {false, true}) {
    Rows own;
    std::ranges::copy_if(sample.rows, std::back_inserter(own),
                         [&](Row row) { return (all[row] > 0) == pays; });
    const std::size_t count = std::min(own.size(), kOfEachClass);
    for (std::size_t i = 0; i < count; ++i) rows.push_back(own[i * own.size() / count]);
    smaller_class = std::min(smaller_class, count);
  }

  const std::vector<double> labels = picked<double>(all, rows);
  const Ranked by_label(labels);
  const std::vector<double> ranks = by_label.centred_ranks();
  const auto values_of = [&](int feature) {
    const Schema& schema = sample.schema;
    if (!schema.is_category(feature)) {
      std::vector<double> values = picked(sample.inputs.numbers[feature], rows);
      std::ranges::replace_if(
          values, [](double value) { return !std::isfinite(value); },
          std::numeric_limits<double>::lowest());
      return values;
    }
    // Each row gets its level's mean rank among the rows of the other half.
    const std::vector<std::int32_t> ids =
        picked(sample.inputs.ids[feature - schema.numbers.size()], rows);
    std::vector<double> sums(2 * schema.category(feature).id_count()), counts(sums.size(), 1),
        values;
    for (std::size_t i = 0; i < ids.size(); ++i)
      sums[2 * ids[i] + i % 2] += ranks[i], ++counts[2 * ids[i] + i % 2];
    for (std::size_t i = 0; i < ids.size(); ++i)
      values.push_back(sums[2 * ids[i] + 1 - i % 2] / counts[2 * ids[i] + 1 - i % 2]);
    return values;
  };
  std::vector<std::string> names(sample.schema.size());
  sample.pool.run(rows.size() < kFewestRows ? 0 : sample.schema.size(), [&](int feature,
                                                                            int /*thread*/) {
    const std::vector<double> values = values_of(feature);
    const Ranked by_value(values);
    const double paying = smaller_class >= kFewestRows / 2 ? 2 * *auc(labels, by_value) - 1 : 0;
    if (std::max(std::abs(paying), std::abs(spearman(by_label, by_value).value_or(0))) >= kSuspect)
      names[feature] = sample.schema.name(feature);
  });
  std::vector<std::string> suspects;
  for (const std::string& name : sample.cluster().joined(std::move(names))) {
    if (!name.empty() && !std::ranges::contains(suspects, name)) suspects.push_back(name);
  }
  return suspects;
}

}  // namespace baleen
