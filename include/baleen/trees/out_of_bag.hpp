#pragma once

// What a forest learns of itself from the rows that each tree did not draw.

#include <algorithm>
#include <span>
#include <vector>

#include "baleen/core/random.hpp"
#include "baleen/trees/grow/label_sums.hpp"

namespace baleen::trees {

/// A wrong class counts 1; an amount counts its squared error.
inline double bag_error(bool is_class, double predicted, double label) {
  return is_class ? (predicted > 0.5) != (label > 0) : math::square(predicted - label);
}

/// For each feature, how much one tree's mean error on `rows` rises when the feature's values are
/// shuffled among them (Breiman 2001). value_of(feature, row) reads the data.
template <class ValueOf>
std::vector<double> shuffled_errors(const Tree& tree, std::span<const Row> rows,
                                    const LabelSums& labels, bool is_class, int features,
                                    Random random, const ValueOf& value_of) {
  std::vector<double> rises(features);
  Rows donors(rows.begin(), rows.end());
  random.shuffle(donors);
  // Only the features on a row's path can move it, and only from where each is first tested.
  std::vector<int> first_tests;
  std::vector<std::size_t> last_seen(features, rows.size());
  double weight = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Row row = rows[i];
    const auto error_at = [&](int leaf) {
      return labels.weights[row] * bag_error(is_class, tree.nodes[leaf].value, labels.values[row]);
    };
    first_tests.clear();
    int leaf = 0;
    for (; !tree.nodes[leaf].is_leaf();
         leaf = tree.child(leaf, [&](int f) { return value_of(f, row); })) {
      if (std::exchange(last_seen[tree.nodes[leaf].rule.feature], i) != i)
        first_tests.push_back(leaf);
    }
    for (const int at : first_tests) {
      const int shuffled = tree.nodes[at].rule.feature;
      const int moved =
          tree.leaf([&](int f) { return value_of(f, f == shuffled ? donors[i] : row); }, at);
      rises[shuffled] += error_at(moved) - error_at(leaf);
    }
    weight += labels.weights[row];
  }
  for (double& rise : rises) rise = weight > 0 ? rise / weight : 0;
  return rises;
}

}  // namespace baleen::trees
