#pragma once

// The tree stage: PUCT over all nodes, as in Algorithm 1 of the AgentLTV paper.

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "baleen/search/standings.hpp"

namespace baleen::search {

/// PUCT's constant when this share of the stage is done.
inline double exploration_at(double done) {
  if (done < 0.2) return 2.5;
  return done < 0.7 ? 1.5 : std::lerp(1.5, 0.8, std::min(1.0, (done - 0.7) / 0.3));
}

class Tree {
 public:
  static constexpr int kDeepest = 10;

  struct Node {
    int parent = -1;
    int depth = 0;
    double prior = 0;
    /// The trials in its subtree, and how many of those have a reward.
    int visits = 0;
    int rewards = 0;
    /// Q: the mean of those rewards.
    double value = 0;
    bool can_grow = false;
  };

  /// A trial without a score is a visit that leaves the values as they are.
  Tree(const Trials& trials, const Standings& standings) : nodes_(trials.size()) {
    const auto roots = std::ranges::count_if(
        trials, [](const Trial& each) { return each.stage == Stage::kRoot && each.is_scored(); });
    for (int id = 0; id < std::ssize(trials); ++id) {
      const Trial& trial = trials[id];
      const bool is_root = trial.stage == Stage::kRoot;
      if (is_root ? !trial.is_scored() : trial.stage != Stage::kTree) continue;
      Node& node = nodes_[id];
      node.parent = is_root ? -1 : trial.parents[0];
      node.depth = is_root ? 0 : nodes_[node.parent].depth + 1;
      node.prior = is_root ? 1 / static_cast<double>(roots) : trial.prior;
      node.can_grow = trial.is_scored() && node.depth < kDeepest;
      visit(id);
      for (int above = id; above >= 0 && standings[id]; above = nodes_[above].parent) {
        Node& each = nodes_[above];
        each.value += (standings[id]->reward - each.value) / ++each.rewards;
      }
    }
  }

  const Node& operator[](int id) const { return nodes_[id]; }

  /// The parent of the roots has all their visits.
  double puct(int id, double exploration) const {
    const Node& node = nodes_[id];
    const int above = node.parent < 0 ? all_visits_ : nodes_[node.parent].visits;
    return node.value + exploration * node.prior * std::sqrt(above) / (1 + node.visits);
  }

  /// The node to give a child. That counts as a visit at once, so a round spreads its choices.
  int select(double exploration) {
    int best = -1;
    for (int id = 0; id < std::ssize(nodes_); ++id) {
      if (nodes_[id].can_grow && (best < 0 || puct(id, exploration) > puct(best, exploration)))
        best = id;
    }
    visit(best);
    return best;
  }

 private:
  void visit(int id) {
    ++all_visits_;
    for (; id >= 0; id = nodes_[id].parent) ++nodes_[id].visits;
  }

  std::vector<Node> nodes_;
  int all_visits_ = 0;
};

}  // namespace baleen::search
