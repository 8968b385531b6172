#pragma once

// The one form in which every tree learner stores a tree.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

namespace baleen {

/// No tree is deeper, so that what recurses over one cannot exhaust the stack.
inline constexpr int kDeepestTree = 500;

/// Sends a row to the high side if its number is at least `threshold`, or by its category's id.
struct Rule {
  double threshold = 0;
  std::int32_t feature = -1;
  /// A place in Tree::sets, or -1 for a number.
  std::int32_t set = -1;

  bool operator==(const Rule&) const = default;
};

/// Rising ids. The high side is the one with less weight; ensembles list only that.
struct LevelSets {
  std::vector<std::int32_t> high;
  std::vector<std::int32_t> low;
};

/// A rule that mimics a node's own, for rows that the node's own cannot place.
struct Surrogate {
  Rule rule;
  /// Whether its high side is the node's low side.
  bool is_reversed = false;
  /// 0 for no better than going with the majority, 1 for a perfect copy.
  double agreement = 0;
};

struct TreeNode {
  Rule rule{};
  /// The low child, which the high child follows; 0 in a leaf.
  std::int32_t low = 0;
  /// Of the training rows that came here.
  std::int32_t rows = 0;
  float weight = 0;
  float value = 0;
  float gain = 0;
  /// Where a row goes that no rule can place. Without surrogates, it is false for a category.
  bool missing_is_high = false;

  bool is_leaf() const { return low == 0; }
};

struct Tree {
  /// The root first, and every child after its parent.
  std::vector<TreeNode> nodes;
  std::vector<LevelSets> sets{};
  /// For each node, the best first; empty in a tree without surrogates.
  std::vector<std::vector<Surrogate>> surrogates{};

  int size() const { return static_cast<int>(nodes.size()); }
  int leaves() const { return (size() + 1) / 2; }

  int depth() const {
    std::vector<int> depths(nodes.size());
    for (int at = 0; at < size(); ++at) {
      if (!nodes[at].is_leaf()) depths[nodes[at].low] = depths[nodes[at].low + 1] = depths[at] + 1;
    }
    return std::ranges::max(depths);
  }

  /// Nothing for a missing number, or an id that the rule does not list.
  std::optional<bool> is_high(const Rule& rule, double value) const {
    if (rule.set < 0)
      return std::isnan(value) ? std::nullopt : std::optional(value >= rule.threshold);
    const auto id = static_cast<std::int32_t>(value);
    if (std::ranges::binary_search(sets[rule.set].high, id)) return true;
    if (std::ranges::binary_search(sets[rule.set].low, id)) return false;
    return {};
  }

  /// The child of node `at` for the row whose features are value_of(feature).
  template <class ValueOf>
  int child(int at, const ValueOf& value_of) const {
    const TreeNode& node = nodes[at];
    std::optional<bool> high = is_high(node.rule, value_of(node.rule.feature));
    for (std::size_t i = 0; !high && !surrogates.empty() && i < surrogates[at].size(); ++i) {
      const Surrogate& surrogate = surrogates[at][i];
      high = is_high(surrogate.rule, value_of(surrogate.rule.feature));
      if (high) high = *high != surrogate.is_reversed;
    }
    return node.low + (high.value_or(node.missing_is_high) ? 1 : 0);
  }

  /// The plain walk, which defines what the scoring engines must find.
  template <class ValueOf>
  int leaf(const ValueOf& value_of, int at = 0) const {
    while (!nodes[at].is_leaf()) at = child(at, value_of);
    return at;
  }

  /// A copy in which every node for which is_split(node's place) fails has become a leaf.
  template <class IsSplit>
  Tree pruned(const IsSplit& is_split) const {
    Tree result{{nodes[0]}};
    const auto copy_sets = [&](Rule& rule) {
      if (rule.set < 0) return;
      result.sets.push_back(sets[rule.set]);
      rule.set = static_cast<std::int32_t>(result.sets.size() - 1);
    };
    std::vector<int> origins{0};
    for (int at = 0; at < result.size(); ++at) {
      TreeNode& node = result.nodes[at];
      const int low = node.low;
      if (!surrogates.empty()) result.surrogates.emplace_back();
      if (node.is_leaf() || !is_split(origins[at])) {
        node = {.rows = node.rows, .weight = node.weight, .value = node.value};
        continue;
      }
      copy_sets(node.rule);
      if (!surrogates.empty()) {
        result.surrogates[at] = surrogates[origins[at]];
        for (Surrogate& surrogate : result.surrogates[at]) copy_sets(surrogate.rule);
      }
      node.low = result.size();
      result.nodes.insert(result.nodes.end(), {nodes[low], nodes[low + 1]});
      origins.insert(origins.end(), {low, low + 1});
    }
    return result;
  }
};

}  // namespace baleen
