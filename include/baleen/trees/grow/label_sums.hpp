#pragma once

// What the learners that split on the labels themselves have in common.

#include <algorithm>
#include <span>
#include <vector>

#include "baleen/trees/grow/finder.hpp"

namespace baleen::trees {

/// A sample's labels and weights in the order of its Bins. Labels are counted in `unit`.
struct LabelSums {
  LabelSums(const Sample& sample, double unit)
      : values(sample.rows.size()), weights(values.size()) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = sample.labels.values[sample.rows[i]] / unit;
      weights[i] = sample.labels.weight(sample.rows[i]);
    }
  }

  /// Each row counts times(row) times.
  template <class Times>
  void write(FixedPoint& sums, ThreadPool& pool, const Times& times) const {
    sums.set(values.size(), pool, [&](std::size_t row) {
      const double weight = times(row) * weights[row];
      return Share{weight * values[row], weight};
    });
  }

  /// Growth that stops where all labels are equal, and predicts within their range. It views this.
  template <class Criterion>
  Growth growth(int depth, int leaf_rows) const {
    require_depth(depth);
    require(leaf_rows >= 1, "a leaf needs at least 1 row, not ", leaf_rows);
    Growth result = Growth::by<Criterion>();
    result.depth = depth;
    result.leaf_rows = leaf_rows;
    result.lowest = std::ranges::min(values);
    result.highest = std::ranges::max(values);
    result.is_worth_splitting = [this](std::span<const Row> rows) {
      return std::ranges::any_of(rows, [&](Row row) { return values[row] != values[rows[0]]; });
    };
    return result;
  }

  std::vector<double> values;
  std::vector<double> weights;
};

}  // namespace baleen::trees
