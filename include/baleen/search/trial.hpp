#pragma once

// A candidate program, where it came from, and what came of it. A search's whole state follows from
// its list of trials.

#include <array>
#include <string>
#include <vector>

#include "baleen/models/json.hpp"

namespace baleen::search {

enum class Stage { kRoot, kTree, kIslands, kRandom, kEnsemble };

enum class Status {
  kPending,
  kScored,
  /// It was weak on a part of the training rows.
  kStoppedEarly,
  /// Its program was refused, or had been tried.
  kInvalid,
  kFailed,
  kOverLimit,
  kTimedOut,
};

inline std::vector<std::string> names_of(Stage /*any*/) {
  return {"root", "tree", "islands", "random", "ensemble"};
}

inline std::vector<std::string> names_of(Status /*any*/) {
  return {"pending", "scored", "stopped early", "invalid", "failed", "over a limit", "timed out"};
}

/// The four metrics by which candidates are ranked, or a weight for each.
struct Measures {
  double gini = 0;
  double spearman = 0;
  double rmse = 0;
  double error_rate = 0;

  using Merits = std::array<double, 4>;

  Merits values() const { return {gini, spearman, rmse, error_rate}; }
  /// Higher is better in each.
  Merits merits() const { return {gini, spearman, -rmse, -error_rate}; }
};

/// What agents read to choose an edit.
struct Diagnostics {
  /// The Gini on training rows less that on validation rows.
  double overfit = 0;
  /// Predicted less actual, over the sum of the labels' sizes: in the lower half of the users by
  /// prediction, in the next four tenths, and in the top tenth.
  std::array<double, 3> bucket_bias{};
  /// The share of the users scored above 0 whose label is negative.
  double false_positives = 0;
  /// The best epoch or round, as a share of the most that the program allows.
  double budget_used = 0;
};

struct Outcome {
  Status status = Status::kPending;
  /// Why it has no score.
  std::string message{};
  Measures measures{};
  /// The predicted validation total less the actual one, and the standard error of that, both as
  /// shares of the actual one.
  double total_error = 0;
  double total_noise = 0;
  Diagnostics diagnostics{};
  /// After training on a quarter of the rows, if it did.
  bool was_screened = false;
  Measures screening{};
  double seconds = 0;
  /// What its full run would have taken with nothing cached.
  double training_seconds = 0;
};

struct Trial {
  Stage stage = Stage::kRoot;
  /// Earlier trials. The first is the one that was edited; a root has none.
  std::vector<int> parents{};
  std::string edit{};
  /// The edit's share of the expert's scores.
  double prior = 1;
  /// With every setting filled in; or, if it is invalid, as it was written.
  Json program{};
  int round = 0;
  int island = 0;
  int generation = 0;
  /// For the work of the fixer: how many failures led to it.
  int repairs = 0;
  Outcome outcome{};

  bool is_scored() const { return outcome.status == Status::kScored; }
  bool is_runnable() const { return is_scored() || outcome.status == Status::kStoppedEarly; }
};

using Trials = std::vector<Trial>;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measures, gini, spearman, rmse, error_rate)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Diagnostics, overfit, bucket_bias, false_positives, budget_used)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, status, message, measures, total_error, total_noise,
                                   diagnostics, was_screened, screening, seconds, training_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trial, stage, parents, edit, prior, program, round, island,
                                   generation, repairs, outcome)

/// JSON as text. Bytes that are not UTF-8, as in a message that was cut short, are replaced.
inline std::string text_of(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace baleen::search
