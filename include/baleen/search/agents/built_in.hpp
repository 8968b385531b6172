#pragma once

// Agents that follow rules, and need no network.

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "baleen/search/agents/edits.hpp"
#include "baleen/search/agents/merges.hpp"

namespace baleen::search {

class BuiltInAgents final : public Agents {
 public:
  std::vector<Edit> advise(const Situation& situation) override {
    std::vector<Edit> edits = merges_of(situation);
    if (situation.must_cross) return edits;
    for (Edit& edit : edits_of(situation.profile, situation.program, situation.outcome.diagnostics,
                               situation.random))
      edits.push_back(std::move(edit));
    return edits;
  }

  /// The adviser's appeal, raised for a kind of edit that has helped in this search.
  std::vector<double> rate(const Situation& situation, const std::vector<Edit>& edits) override {
    std::map<std::string, std::pair<double, double>> gains_and_tries;
    for (int id = 0; id < std::ssize(situation.trials); ++id) {
      const Trial& trial = situation.trials[id];
      if (trial.stage != Stage::kTree && trial.stage != Stage::kIslands) continue;
      auto& [gains, tries] = gains_and_tries[kind_of(trial.edit)];
      ++tries;
      if (trial.is_scored() && situation.standings.is_ahead(id, trial.parents[0])) ++gains;
    }
    std::vector<double> scores;
    for (const Edit& edit : edits) {
      const auto [gains, tries] = gains_and_tries[kind_of(edit.description)];
      scores.push_back(edit.appeal * (gains + 1) / (tries + 3));
    }
    return scores;
  }

  Json generate(const Situation& /*situation*/, const Edit& edit) override { return edit.program; }

  /// Slows down a network that diverged, and gives up on a total that cannot be matched.
  Json fix(const Situation& /*situation*/, const Trial& failed) override {
    if (failed.outcome.status != Status::kFailed) return {};
    const auto says = [&](const char* word) { return failed.outcome.message.contains(word); };
    Json program = failed.program;
    if (says("finite") && program::is_network(program)) {
      program["training"]["rate"] = rounded(program["training"]["rate"].get<double>() / 4);
      program["training"]["clip_norm"] = 1.0;
    }
    if (says("match_total")) program["calibration"]["match_total"] = false;
    return program == failed.program ? Json() : program;
  }

 private:
  /// The first words of its last step, without the part that it is in, such as "set depth to".
  static std::string kind_of(std::string description) {
    if (const std::size_t cross = description.rfind("; "); cross != std::string::npos)
      description.erase(0, cross + 2);
    while (description.starts_with("in ")) description.erase(0, description.find(", ") + 2);
    std::size_t end = 0;
    for (int word = 0; word < 3 && end != std::string::npos; ++word)
      end = description.find(' ', end + 1);
    return description.substr(0, end);
  }
};

}  // namespace baleen::search
