#pragma once

// Trees as flat arrays, for a model file or a checkpoint.

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "baleen/core/aligned.hpp"
#include "baleen/trees/tree_sum.hpp"

namespace baleen::trees {

/// `layout` has all the integers, in the order in which `write` adds them.
struct TreeArrays {
  AlignedVector<std::int32_t> layout;
  AlignedVector<double> thresholds;
  Floats values;

  void write(const Tree& tree) {
    const auto count = [&](const auto& items) {
      layout.push_back(static_cast<std::int32_t>(items.size()));
    };
    const auto write_rule = [&](const Rule& rule, bool flag) {
      layout.insert(layout.end(), {rule.feature, rule.set, flag ? 1 : 0});
      thresholds.push_back(rule.threshold);
    };
    count(tree.sets);
    for (const LevelSets& sets : tree.sets) {
      for (const auto* ids : {&sets.high, &sets.low})
        count(*ids), layout.insert(layout.end(), ids->begin(), ids->end());
    }
    count(tree.nodes);
    for (const TreeNode& node : tree.nodes) {
      layout.insert(layout.end(), {node.low, node.rows});
      values.insert(values.end(), {node.weight, node.value});
      if (!node.is_leaf()) write_rule(node.rule, node.missing_is_high), values.push_back(node.gain);
    }
    count(tree.surrogates);
    for (const std::vector<Surrogate>& surrogates : tree.surrogates) {
      count(surrogates);
      for (const Surrogate& each : surrogates)
        write_rule(each.rule, each.is_reversed), thresholds.push_back(each.agreement);
    }
  }
};

/// Checks everything that scoring relies on.
class TreeReader {
 public:
  TreeReader(TreeArrays arrays, const TreeSum& sum) : arrays_(std::move(arrays)), sum_(sum) {}

  std::vector<Tree> read_all() {
    std::vector<Tree> trees;
    while (integers_ < arrays_.layout.size()) trees.push_back(read());
    return trees;
  }

 private:
  Tree read() {
    Tree tree;
    for (int i = count(); i > 0; --i) tree.sets.push_back({ids(), ids()});
    tree.nodes.resize(count());
    std::vector<bool> has_parent(tree.nodes.size());
    for (int at = 0; at < tree.size(); ++at) {
      TreeNode& node = tree.nodes[at] = {
          .low = integer(), .rows = integer(), .weight = value(), .value = value()};
      check(node.rows >= 0 && has_parent[at] == (at > 0));
      if (node.is_leaf()) continue;
      check(node.low > at && node.low < tree.size() - 1 && !has_parent[node.low] &&
            !has_parent[node.low + 1]);
      has_parent[node.low] = has_parent[node.low + 1] = true;
      node.missing_is_high = read_rule(tree, node.rule);
      node.gain = value();
    }
    check(!tree.nodes.empty() && tree.depth() <= kDeepestTree);
    tree.surrogates.resize(count());
    check(tree.surrogates.empty() || tree.surrogates.size() == tree.nodes.size());
    for (std::vector<Surrogate>& surrogates : tree.surrogates) {
      surrogates.resize(count());
      for (Surrogate& each : surrogates)
        each.is_reversed = read_rule(tree, each.rule), each.agreement = threshold();
    }
    return tree;
  }

  static void check(bool holds) { require(holds, "it is damaged: a tree is impossible"); }

  template <class Array>
  static auto next(const Array& array, std::size_t& place) {
    check(place < array.size() && !std::isnan(array[place]));
    return array[place++];
  }

  std::int32_t integer() { return next(arrays_.layout, integers_); }
  double threshold() { return next(arrays_.thresholds, thresholds_); }
  float value() {
    const float result = next(arrays_.values, values_);
    check(std::isfinite(result));
    return result;
  }

  /// Each of the things counted takes an integer or more, so a count cannot ask for more memory
  /// than the file is worth.
  int count() {
    const std::int32_t result = integer();
    check(result >= 0 && std::cmp_less_equal(result, arrays_.layout.size() - integers_));
    return result;
  }

  std::vector<std::int32_t> ids() {
    std::vector<std::int32_t> result(count());
    for (std::int32_t& id : result) id = integer();
    check(std::ranges::adjacent_find(result, std::greater_equal()) == result.end());
    return result;
  }

  bool read_rule(const Tree& tree, Rule& rule) {
    rule = {threshold(), integer(), integer()};
    check(rule.feature >= 0 && rule.feature < sum_.features() &&
          sum_.lists_ids(rule.feature) == (rule.set >= 0));
    if (rule.set >= 0) {
      check(std::cmp_less(rule.set, tree.sets.size()));
      const std::vector<std::int32_t>& high = tree.sets[rule.set].high;
      check(!high.empty() && high.front() >= 0 &&
            high.back() < sum_.id_counts[rule.feature - sum_.numbers]);
    }
    return integer() != 0;
  }

  TreeArrays arrays_;
  const TreeSum& sum_;
  std::size_t integers_ = 0;
  std::size_t thresholds_ = 0;
  std::size_t values_ = 0;
};

}  // namespace baleen::trees
