#pragma once

#include <cmath>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "baleen/search/agents/agents.hpp"
#include "baleen/search/islands.hpp"

namespace baleen::search {

struct CandidateLimits {
  double seconds = 600;
  /// Of each fit, as FitCost estimates them.
  double work = 1e8;
  double megabytes = 2048;
  /// Of the program as JSON, with every setting filled in.
  std::size_t program_bytes = 32768;
  /// To score a row, among many.
  double microseconds = HUGE_VAL;
  /// Whether its model file may hold training rows, as that of an SVM does.
  bool may_keep_rows = false;
};

enum class Method {
  kTreeThenIslands,
  kTree,
  kIslands,
  /// Random edits of random roots, for comparison.
  kRandom,
};

inline std::vector<std::string> names_of(Method /*any*/) {
  return {"both", "tree", "islands", "random"};
}

struct Options {
  static constexpr int kMostTrials = 10000;

  /// How many runnable candidates to try, the roots among them. As many again may fail.
  int trials = 100;
  /// About how long all of it may take, with the final fits.
  double seconds = HUGE_VAL;
  Method method = Method::kTreeThenIslands;
  /// Presets or .json programs; by default those of the domain knowledge that suit the data.
  std::vector<std::string> roots{};
  /// Null is the built-in ones.
  std::shared_ptr<Agents> agents{};
  /// How many candidates are chosen at once, and run side by side.
  int round_width = 8;
  /// If 2 or more, the mean of so many of the best is a last candidate.
  int ensemble = 0;
  RewardOptions reward{};
  IslandOptions islands{};
  CandidateLimits limits{};
  /// A file that records each step. A search resumes from it.
  std::filesystem::path journal{};
  /// Called for each finished trial, from any thread but from one at a time. It may throw.
  std::function<void(int id, const Trial&)> on_trial{};

  void check() const {
    require(trials >= 1 && trials <= kMostTrials, "trials must be from 1 to ", kMostTrials,
            ", not ", trials);
    require(round_width >= 1 && round_width <= 256, "a round's width must be from 1 to 256, not ",
            round_width);
    require(ensemble == 0 || (ensemble >= 2 && ensemble <= 8),
            "an ensemble has 2 to 8 members, not ", ensemble);
    for (const double limit :
         {seconds, limits.seconds, limits.work, limits.megabytes, limits.microseconds})
      require(limit > 0, "a limit on time, work or memory must be above 0, not ", limit);
    reward.check();
    islands.check();
  }
};

}  // namespace baleen::search
