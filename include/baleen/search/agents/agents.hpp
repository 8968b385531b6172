#pragma once

// The four roles of the AgentLTV paper. Agents only ever write programs, which are data.

#include <functional>
#include <iomanip>
#include <string>
#include <utility>
#include <vector>

#include "baleen/core/random.hpp"
#include "baleen/search/profile.hpp"
#include "baleen/search/standings.hpp"

namespace baleen::search {

/// To so many significant digits.
inline double rounded(double value, int digits = 2) {
  return parse_number(message(std::setprecision(digits), value)).value_or(0);
}

struct Edit {
  std::string description;
  /// The edited program, if the adviser has written it already.
  Json program{};
  /// How much the adviser itself expects of it.
  double appeal = 1;
  /// The trial that it draws on besides the edited one, or -1.
  int partner = -1;
};

struct Situation {
  const Profile& profile;
  const Trials& trials;
  const Standings& standings;
  /// The program to edit, and what came of it or of the trial that it stems from.
  const Json& program;
  const Outcome& outcome;
  /// A trial to compare or merge it with, or -1. On an island every edit must be a cross with it.
  int partner = -1;
  bool must_cross = false;
  /// The only source of chance, so that a resumed search takes the same way.
  Random& random;
};

/// A reply that cannot be used. It goes to the fixer, like a program that is refused.
struct InvalidReply : Error {
  InvalidReply(const std::string& cause, std::string text) : Error(cause), reply(std::move(text)) {}

  std::string reply;
};

/// Ends the search with what it has.
struct BudgetSpent : Error {
  using Error::Error;
};

class Agents {
 public:
  virtual ~Agents() = default;

  /// The adviser: edits that are worth a try.
  virtual std::vector<Edit> advise(const Situation& situation) = 0;
  /// The expert: a score of 0 or more for each edit.
  virtual std::vector<double> rate(const Situation& situation, const std::vector<Edit>& edits) = 0;
  /// The generator: the program after an edit.
  virtual Json generate(const Situation& situation, const Edit& edit) = 0;
  /// The fixer: a program in place of one that has no score, or null to give up.
  virtual Json fix(const Situation& situation, const Trial& failed) = 0;

  /// What language models have used. A resumed search sets it.
  double tokens = 0;
  /// A search sets it, to record each change of `tokens` at once.
  std::function<void()> on_spending = [] {};
};

}  // namespace baleen::search
