#pragma once

// The evolution stage, as in Algorithm 2 of the AgentLTV paper. An island holds its elites and
// their children; elites are never run again.

#include <algorithm>
#include <cmath>
#include <vector>

#include "baleen/search/standings.hpp"

namespace baleen::search {

struct IslandOptions {
  int count = 4;
  int size = 6;
  double elite_share = 0.3;
  /// After every so many generations, each island gets the elites of the others.
  int migration_period = 2;

  int elites() const { return static_cast<int>(std::ceil(elite_share * size)); }
  int children() const { return size - elites(); }

  void check() const {
    require(count >= 1 && count <= 64 && migration_period >= 1,
            "there must be 1 to 64 islands, and a migration period of at least 1");
    require(elite_share > 0 && elite_share < 1 && size <= 1000 && children() >= 1,
            "an island needs room for an elite and a child, and holds at most 1000");
  }
};

/// Trials, the best first.
using Island = std::vector<int>;

/// The best `count` distinct members that have a score.
inline Island best_of(Island members, std::size_t count, const Standings& standings) {
  std::erase_if(members, [&](int id) { return !standings[id]; });
  std::ranges::sort(members, [&](int a, int b) { return standings.is_ahead(a, b); });
  members.erase(std::ranges::unique(members).begin(), members.end());
  members.resize(std::min(count, members.size()));
  return members;
}

/// The parents of `generation` on each island. All islands start from the best earlier trial. The
/// parents are an island's elites; right after a migration, they and the guests that fit in.
inline std::vector<Island> parents_for(int generation, const Trials& trials,
                                       const Standings& standings, const IslandOptions& options) {
  const auto founder = std::ranges::find_if(
      standings.ranking(), [&](int id) { return trials[id].stage != Stage::kIslands; });
  std::vector<Island> islands(options.count, {*founder});
  for (int past = 0; past < generation; ++past) {
    for (int id = 0; id < std::ssize(trials); ++id) {
      if (trials[id].stage == Stage::kIslands && trials[id].generation == past)
        islands[trials[id].island % options.count].push_back(id);
    }
    Island all_elites;
    for (Island& island : islands) {
      island = best_of(island, options.elites(), standings);
      all_elites.append_range(island);
    }
    if ((past + 1) % options.migration_period != 0) continue;
    for (Island& island : islands) {
      Island guests = all_elites;
      std::erase_if(guests, [&](int id) { return std::ranges::contains(island, id); });
      for (const int id : best_of(guests, options.size - island.size(), standings))
        island.push_back(id);
    }
  }
  return islands;
}

}  // namespace baleen::search
