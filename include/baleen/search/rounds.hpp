#pragma once

// Chooses the next round of candidates: roots, then the tree, then the islands. It depends only on
// the trials so far, the seed and, under a time budget, the clock.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "baleen/search/agents/merges.hpp"
#include "baleen/search/proposer.hpp"
#include "baleen/search/tree.hpp"

namespace baleen::search {

struct Root {
  std::string name;
  Json program;
};

class Round {
 public:
  static constexpr int kMostRepairs = 3;

  /// `time_used` is the share of the time budget that has passed.
  Round(const Options& options, const Profile& profile, const Trials& trials, Agents& agents,
        Tried& tried, std::uint64_t seed, double time_used)
      : options_(options),
        trials_(trials),
        standings_(trials, options.reward),
        proposer_(profile, trials, standings_, agents, tried, options.limits,
                  Random(seed, trials.size())),
        time_used_(time_used),
        room_(std::min({options.round_width, options.trials - runnable(),
                        2 * options.trials - static_cast<int>(trials.size())})) {}

  /// If the agents' budget runs out, `candidates` has those that were written.
  void propose(const std::vector<Root>& roots) {
    add_roots(roots);
    if (!candidates_.empty() || standings_.ranking().empty() || time_used_ >= 1) return;
    add_repairs();
    if (options_.method == Method::kRandom) {
      while (room_ > 0) add(proposer_.random_child());
    }
    if (options_.method != Method::kIslands && count(Stage::kIslands) == 0 && grow_tree()) return;
    if (options_.method != Method::kTree) evolve();
  }

  /// The mean of the best models, once.
  void propose_ensemble() {
    std::vector<Json> members;
    Trial trial{.stage = Stage::kEnsemble};
    for (const int id : standings_.ranking()) {
      for (Json& member : members_of(trials_[id].program)) {
        if (std::ssize(members) == options_.ensemble || !standings_[id]->may_win ||
            std::ranges::contains(members, member))
          continue;
        members.push_back(std::move(member));
        if (!std::ranges::contains(trial.parents, id)) trial.parents.push_back(id);
      }
    }
    if (members.size() < 2 || count(Stage::kEnsemble) > 0) return;
    trial.edit = "average the models of trials " + listed(trial.parents);
    add(proposer_.written(trial, [&](Trial& /*own*/) { return mean_of(members); }));
  }

  const Trials& candidates() const { return candidates_; }

 private:
  /// Shares of the time budget by which the roots and the tree end.
  static constexpr double kTimeForRoots = 0.25, kTimeForTree = 0.6;

  int count(Stage stage) const {
    return static_cast<int>(std::ranges::count(trials_, stage, &Trial::stage));
  }

  int runnable(std::optional<Stage> stage = {}) const {
    return static_cast<int>(std::ranges::count_if(trials_, [&](const Trial& each) {
      return each.is_runnable() && each.stage == stage.value_or(each.stage);
    }));
  }

  int number() const { return trials_.empty() ? 0 : trials_.back().round + 1; }

  void add(Trial trial) {
    trial.round = number();
    candidates_.push_back(std::move(trial));
    --room_;
  }

  void add_roots(const std::vector<Root>& roots) {
    const int done = count(Stage::kRoot);
    if (done < std::ssize(trials_)) return;
    int wanted = options_.roots.empty() ? std::max(2, options_.trials / 4) : options_.trials;
    if (done > 0 && standings_.ranking().empty()) {
      wanted = done + std::max(room_, 0);
    } else if (done > 0 && time_used_ > kTimeForRoots) {
      return;
    }
    for (int i = done; i < std::min<int>(wanted, static_cast<int>(roots.size())) && room_ > 0; ++i)
      add(proposer_.written({.edit = roots[i].name},
                            [&](Trial& /*own*/) { return roots[i].program; }));
  }

  void add_repairs() {
    for (int id = 0; id < std::ssize(trials_) && room_ > 0; ++id) {
      const Trial& trial = trials_[id];
      if (trial.round + 1 != number() || trial.is_runnable() || trial.stage == Stage::kRoot ||
          trial.repairs >= kMostRepairs)
        continue;
      if (std::optional<Trial> repaired = proposer_.repair(id)) add(std::move(*repaired));
    }
  }

  /// Says whether the tree stage goes on.
  bool grow_tree() {
    const bool is_alone = options_.method == Method::kTree;
    const int after_roots = options_.trials - runnable(Stage::kRoot);
    const int budget = is_alone ? after_roots : (after_roots + 1) / 2;
    const int grown = runnable(Stage::kTree);
    const double done =
        std::max(grown / std::max<double>(budget, 1), time_used_ / (is_alone ? 1 : kTimeForTree));
    if (done >= 1) return false;
    Tree tree(trials_, standings_);
    while (room_ > 0 && grown + std::ssize(candidates_) < budget)
      add(proposer_.child({.stage = Stage::kTree, .parents = {tree.select(exploration_at(done))}}));
    return true;
  }

  void evolve() {
    const IslandOptions& islands = options_.islands;
    const int brood = islands.count * islands.children();
    const auto born = static_cast<int>(std::ranges::count_if(trials_, [](const Trial& each) {
      return each.stage == Stage::kIslands && each.repairs == 0;
    }));
    const int generation = born / brood;
    const std::vector<Island> parents = parents_for(generation, trials_, standings_, islands);
    for (int slot = born % brood; slot < brood && room_ > 0; ++slot) {
      const int island = slot % islands.count;
      Island mates = parents[island];
      const int parent = proposer_.one_of(
          {mates.begin(),
           mates.begin() + std::min<std::ptrdiff_t>(islands.elites(), std::ssize(mates))});
      std::erase(mates, parent);
      add(proposer_.child({.stage = Stage::kIslands,
                           .parents = {parent},
                           .island = island,
                           .generation = generation},
                          mates.empty() ? -1 : proposer_.one_of(mates)));
    }
  }

  const Options& options_;
  const Trials& trials_;
  Standings standings_;
  Proposer proposer_;
  double time_used_;
  /// How many more candidates fit in.
  int room_;
  Trials candidates_;
};

}  // namespace baleen::search
