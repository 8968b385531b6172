#pragma once

// A tree of who pays: Gini splits, then reduced-error pruning (Quinlan 1987).

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "baleen/data/learn.hpp"
#include "baleen/data/splits.hpp"
#include "baleen/trees/grow/exact_finder.hpp"
#include "baleen/trees/grow/grower.hpp"
#include "baleen/trees/grow/label_sums.hpp"
#include "baleen/trees/tree_model.hpp"

namespace baleen {

struct TreeOptions {
  int depth = 30;
  int leaf_rows = 2;
  /// The share of each class that is kept back to prune on; 0 does not prune.
  double pruning_share = 1.0 / 3;
};

namespace trees {

/// From the bottom up, a subtree becomes a leaf unless it makes fewer errors on `sample`.
inline Tree prune_by_errors(const TreeSum& sum, const Sample& sample) {
  const Tree& tree = sum.trees[0];
  std::vector<double> errors(tree.size());
  for (const Row row : sample.rows) {
    for (int at = 0;; at = tree.child(at, sum.row(sample.inputs, row))) {
      if ((tree.nodes[at].value > 0.5F) != (sample.labels.values[row] > 0))
        errors[at] += sample.labels.weight(row);
      if (tree.nodes[at].is_leaf()) break;
    }
  }
  std::vector<bool> is_split(tree.size());
  for (int at = tree.size() - 1; at >= 0; --at) {
    const int low = tree.nodes[at].low;
    // The margin keeps the rounding of weights from saving a split that changes nothing.
    is_split[at] = low > 0 && errors[low] + errors[low + 1] < errors[at] * (1 - 1e-9);
    if (is_split[at]) errors[at] = errors[low] + errors[low + 1];
  }
  return tree.pruned([&](int at) { return is_split[at]; });
}

}  // namespace trees

/// The model gives the share of payers in a row's leaf.
inline TreeModel learn(const Sample& given, const TreeOptions& options) {
  require(options.pruning_share >= 0 && options.pruning_share < 1,
          "pruning_share must be at least 0 and below 1, not ", options.pruning_share);
  const Labels classes = given.labels.classes(given.rows);
  const Split parts =
      stratified_split(given.rows, classes.values, options.pruning_share, given.seed);
  const Sample sample = given.with(classes).on(parts.train);

  const trees::Bins bins = trees::Bins::exact(sample, false);
  const trees::LabelSums labels(sample, 1);
  trees::FixedPoint sums;
  labels.write(sums, sample.pool, [](std::size_t /*row*/) { return 1; });
  const trees::Growth growth =
      labels.growth<math::criterion::Gini>(options.depth, options.leaf_rows);
  trees::ExactFinder finder(bins, sums, growth, sample.pool, 0, sums);
  Rows rows = all_rows(bins.rows);
  TreeSum sum = TreeSum::reading(sample.schema);
  sum.trees.push_back(trees::Grower(finder, rows).grow().tree);
  if (!parts.held_out.empty())
    sum.trees[0] = trees::prune_by_errors(sum, sample.on(parts.held_out));
  return TreeModel(std::move(sum));
}

}  // namespace baleen
