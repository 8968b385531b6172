#pragma once

// The one grower. A learner brings a criterion, limits and a finder.

#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include <vector>

#include "baleen/trees/grow/finder.hpp"

namespace baleen::trees {

struct Grown {
  Tree tree;
  /// For each node, the rows and the passengers that reach it.
  std::vector<std::span<const Row>> rows{};
  std::vector<std::span<const Row>> passengers{};
};

/// Grows one tree. It reorders the rows that it is given, and the result views them.
class Grower {
 public:
  Grower(Finder& finder, std::span<Row> rows, std::span<Row> passengers = {})
      : finder_(finder), growth_(finder.growth) {
    root_ = {.rows = rows,
             .passengers = passengers,
             .sums = finder.sums.total(rows),
             .lowest = growth_.lowest,
             .highest = growth_.highest};
    add_node(root_, prediction(root_.sums, root_));
  }

  /// Each leaf gets a split of its own. Without a limit on leaves the order cannot matter, so the
  /// newest goes first, while its rows are in cache.
  Grown grow() && {
    const auto gains_less = [](const Leaf& a, const Leaf& b) {
      return std::pair(a.split.gain, b.node) < std::pair(b.split.gain, a.node);
    };
    std::vector<Leaf> waiting;
    const auto search = [&](Leaf* parent, std::span<Leaf> leaves) {
      if (std::ranges::any_of(leaves, &Leaf::is_open)) finder_.search(parent, leaves);
      for (Leaf& leaf : leaves) {
        if (!leaf.split.exists()) {
          finder_.release(leaf);
          continue;
        }
        waiting.push_back(std::move(leaf));
        if (growth_.leaves > 0) std::ranges::push_heap(waiting, gains_less);
      }
    };
    search(nullptr, {&root_, 1});
    while (!waiting.empty()) {
      if (growth_.leaves > 0) std::ranges::pop_heap(waiting, gains_less);
      Leaf parent = std::move(waiting.back());
      waiting.pop_back();
      if (grown_.tree.leaves() != growth_.leaves) {
        std::array<Leaf, 2> children = divide(parent);
        if (grown_.tree.leaves() != growth_.leaves) search(&parent, children);
      }
      finder_.release(parent);
    }
    return std::move(grown_);
  }

  /// All leaves of a level get one rule. `finder` is the grower's own.
  template <class LevelFinder>
  Grown grow_oblivious(LevelFinder& finder) && {
    std::vector<Leaf> parents, level{root_};
    for (int depth = 0; depth < growth_.depth && finder.search_together(parents, level); ++depth) {
      parents = std::exchange(level, {});
      for (Leaf& parent : parents) level.append_range(divide(parent));
    }
    for (Leaf& leaf : parents) finder.release(leaf);
    for (Leaf& leaf : level) finder.release(leaf);
    return std::move(grown_);
  }

 private:
  double prediction(const Sums& sums, const Leaf& within) const {
    return std::clamp(finder_.sums.value(sums) / (finder_.sums.weight(sums) + growth_.l2),
                      within.lowest, within.highest);
  }

  void add_node(Leaf& leaf, double value) {
    const auto rows = static_cast<std::int32_t>(finder_.rows_in(leaf));
    leaf.node = grown_.tree.size();
    leaf.is_open = leaf.depth < growth_.depth && rows >= growth_.split_rows &&
                   rows / 2 >= growth_.leaf_rows &&
                   (!growth_.is_worth_splitting || growth_.is_worth_splitting(leaf.rows));
    grown_.tree.nodes.push_back({.rows = rows,
                                 .weight = static_cast<float>(finder_.sums.weight(leaf.sums)),
                                 .value = static_cast<float>(value)});
    grown_.rows.emplace_back(leaf.rows);
    grown_.passengers.emplace_back(leaf.passengers);
  }

  std::array<Leaf, 2> divide(Leaf& parent) {
    const Split& split = parent.split;
    const std::size_t rows = finder_.divide(parent, grown_.tree);
    const std::size_t passengers =
        parent.passengers.empty() ? 0 : finder_.router.route(split, parent.passengers);
    TreeNode& node = grown_.tree.nodes[parent.node];
    node.rule = finder_.rule_of(split, grown_.tree);
    node.low = grown_.tree.size();
    node.gain = static_cast<float>(split.gain);
    node.missing_is_high = split.missing_is_high;

    std::array<Leaf, 2> children{
        Leaf{0, parent.depth + 1, parent.rows.first(rows), parent.passengers.first(passengers),
             split.low, parent.lowest, parent.highest},
        Leaf{0, parent.depth + 1, parent.rows.subspan(rows), parent.passengers.subspan(passengers),
             parent.sums - split.low, parent.lowest, parent.highest}};
    // An oblivious tree can force a split that leaves a side too few rows to have a say.
    const auto value_of = [&](const Leaf& child) {
      return std::cmp_less(finder_.rows_in(child), growth_.leaf_rows)
                 ? node.value
                 : prediction(child.sums, parent);
    };
    const std::array values{value_of(children[0]), value_of(children[1])};
    if (const int direction = growth_.direction(split.feature); direction != 0) {
      const double middle = std::clamp((values[0] + values[1]) / 2, parent.lowest, parent.highest);
      children[direction > 0 ? 0 : 1].highest = children[direction > 0 ? 1 : 0].lowest = middle;
    }
    for (const int side : {0, 1})
      add_node(children[side],
               std::clamp(values[side], children[side].lowest, children[side].highest));
    return children;
  }

  Finder& finder_;
  const Growth& growth_;
  Grown grown_;
  Leaf root_;
};

}  // namespace baleen::trees
