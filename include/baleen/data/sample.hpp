#pragma once

// What a learner is given.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "baleen/core/checkpoint.hpp"
#include "baleen/data/schema.hpp"

namespace baleen {

/// A column's values, after checking that each is a finite number.
inline std::span<const double> checked_labels(const Column& column) {
  const std::span<const double> labels = column.numbers();
  for (std::size_t row = 0; row < labels.size(); ++row) {
    require(!std::isnan(labels[row]), "the target '", column.name(), "' is empty in row ", row + 1,
            "; write 0 for a user who paid nothing, and leave out users whose value is unknown");
    require(std::isfinite(labels[row]), "the target '", column.name(), "' is infinite in row ",
            row + 1);
  }
  return labels;
}

/// Of weights or exposures: none is negative or missing.
inline void check_sizes(std::span<const double> sizes, const std::string& column,
                        std::string_view role) {
  for (std::size_t row = 0; row < sizes.size(); ++row) {
    if (sizes[row] >= 0 && sizes[row] < 1e30) continue;
    fail("the ", role, " '", column, "' must be a number from 0 to 1e30, but row ", row + 1,
         " has ", std::isnan(sizes[row]) ? "none" : number_text(sizes[row]));
  }
}

inline std::span<const double> checked_sizes(const Column& column, std::string_view role) {
  check_sizes(column.numbers(), column.name(), role);
  return column.numbers();
}

/// A label and a weight for each row. With an exposure t, a label y of weight w becomes the rate
/// y / t of weight w t, which has the same Poisson likelihood.
struct Labels {
  std::string name;
  std::vector<double> values{};
  /// Empty if every weight is 1.
  std::vector<double> weights{};
  /// Empty without an exposure; else a view of the table.
  std::span<const double> exposures{};
  /// Whatever is said of some rows below is said of those of all its ranks.
  const Cluster* cluster = &kAlone;

  static Labels of(const Table& table, const std::string& target, const std::string& weight,
                   const std::string& exposure, const Cluster& cluster = kAlone) {
    const std::span<const double> given = checked_labels(table[target]);
    Labels labels{.name = target, .values = {given.begin(), given.end()}, .cluster = &cluster};
    if (!weight.empty()) {
      const std::span<const double> sizes = checked_sizes(table[weight], "weight");
      labels.weights.assign(sizes.begin(), sizes.end());
    }
    if (!exposure.empty()) labels.divide_by(table[exposure]);
    return labels;
  }

  double weight(Row row) const { return weights.empty() ? 1 : weights[row]; }

  /// Those of `rows` that count: a row of weight 0 is as good as absent.
  Rows counted(Rows rows) const {
    std::erase_if(rows, [&](Row row) { return weight(row) == 0; });
    return rows;
  }

  double total_weight(std::span<const Row> rows) const {
    double total = 0;
    for (const Row row : rows) total += weight(row);
    return cluster->sum(total);
  }

  double mean_weight(std::span<const Row> rows) const {
    const double total = total_weight(rows);
    return total / static_cast<double>(cluster->count(rows.size()));
  }

  /// The weighted mean of change(label).
  template <class Change = std::identity>
  double mean(std::span<const Row> rows, const Change& change = {}) const {
    double total = 0;
    for (const Row row : rows) total += weight(row) * change(values[row]);
    total = cluster->sum(total);
    return total / total_weight(rows);
  }

  /// The mean size. Learners count in this unit, so the currency does not matter.
  double unit(std::span<const Row> rows) const {
    const double size = mean(rows, [](double label) { return std::abs(label); });
    require(std::isfinite(size), "the target '", name, "' is too large to add up");
    return size > 0 ? size : 1;
  }

  /// The lowest and the highest.
  std::pair<double, double> range(std::span<const Row> rows) const {
    double lowest = HUGE_VAL, highest = -HUGE_VAL;
    for (const Row row : rows)
      lowest = std::min(lowest, values[row]), highest = std::max(highest, values[row]);
    return {cluster->min(lowest), cluster->max(highest)};
  }

  /// 1 for a payer, whose label is above 0, and 0 for anyone else. Both must occur in `rows`.
  Labels classes(std::span<const Row> rows) const {
    require(exposures.empty(), "a model of who pays takes no exposure");
    Labels result = *this;
    for (double& label : result.values) label = label > 0 ? 1 : 0;
    const auto [lowest, highest] = result.range(rows);
    require(lowest != highest, "there is only one class to learn from: the target '", name, "' is ",
            lowest > 0 ? "always" : "never", " above 0");
    return result;
  }

  /// Checks labels for a model on the log scale.
  void require_counts(std::span<const Row> rows) const {
    for (const Row row : rows) {
      require(values[row] >= 0, "the target '", name, "' is negative in row ", row + 1,
              ", and this model takes only counts or amounts of 0 or more");
    }
    require(mean(rows) > 0, "there is nothing to learn from: the target '", name,
            "' is never above 0");
  }

 private:
  void divide_by(const Column& exposure) {
    exposures = checked_sizes(exposure, "exposure");
    weights.resize(values.size(), 1);
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (values[row] != 0) values[row] /= exposures[row];
      require(std::isfinite(values[row]), "the exposure '", exposure.name(), "' is ",
              exposures[row], " in row ", row + 1, ", but the target is not 0 there");
      weights[row] *= exposures[row];
    }
  }
};

/// Rows to learn from, each of positive weight.
struct Sample {
  const Schema& schema;
  const Inputs& inputs;
  const Labels& labels;
  std::span<const Row> rows;
  /// Rows on which boosting decides when to stop. Other learners do not look at them.
  std::span<const Row> validation;
  ThreadPool& pool;
  std::uint64_t seed = 0;
  /// Called now and then with the share of the work that is done. It may throw.
  std::function<void(double)> progress = [](double /*done*/) {};
  /// For each row of the table, a number that its copies and its user's other rows share; or empty.
  std::span<const Row> groups{};

  /// Where boosting keeps its trees, or null.
  Checkpoint* checkpoint = nullptr;

  /// Boosting and linear models learn from the rows of all its ranks.
  const Cluster& cluster() const { return *labels.cluster; }

  Sample with(const Labels& others) const {
    return {schema, inputs, others, rows, validation, pool, seed, progress, groups};
  }

  Sample on(std::span<const Row> others) const {
    return {schema, inputs, labels, others, {}, pool, seed, progress, groups};
  }
};

}  // namespace baleen
