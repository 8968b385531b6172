#pragma once

// A category with many levels, split by its labels, would memorise them. So it becomes a number:
// the level's mean label, shrunk to the overall mean. A training row sees only the rows before it
// in a random order, and so never its own label (Prokhorenkova et al. 2018).

#include <cmath>
#include <span>
#include <vector>

#include "baleen/core/random.hpp"
#include "baleen/data/sample.hpp"

namespace baleen::trees {

struct TargetStatistics {
  /// How many rows' worth of the overall mean each level starts with.
  static constexpr double kPriorRows = 20;

  /// For each training row, in the sample's order.
  std::vector<double> of_rows;
  /// For each id, from all training rows.
  std::vector<double> of_ids;

  TargetStatistics(const Sample& sample, std::size_t category)
      : of_rows(sample.rows.size()), of_ids(sample.schema.categories[category].id_count()) {
    const Labels& labels = sample.labels;
    // The logarithm keeps one whale from deciding its level's place.
    const auto tamed = [unit = labels.unit(sample.rows)](double label) {
      return label == 0 ? 0 : std::copysign(std::log1p(std::abs(label) / unit), label);
    };
    const double prior_weight =
        kPriorRows * labels.total_weight(sample.rows) / static_cast<double>(sample.rows.size());
    std::vector<double> totals(of_ids.size(), prior_weight * labels.mean(sample.rows, tamed));
    std::vector<double> weights(of_ids.size(), prior_weight);
    Rows order = all_rows(sample.rows.size());
    Random(sample.seed, category).shuffle(order);
    for (const Row place : order) {
      const Row row = sample.rows[place];
      const std::int32_t id = sample.inputs.ids[category][row];
      of_rows[place] = totals[id] / weights[id];
      totals[id] += labels.weight(row) * tamed(labels.values[row]);
      weights[id] += labels.weight(row);
    }
    for (std::size_t id = 0; id < of_ids.size(); ++id) of_ids[id] = totals[id] / weights[id];
  }
};

}  // namespace baleen::trees
