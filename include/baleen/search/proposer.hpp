#pragma once

// Has the agents write a candidate, and checks what they wrote.

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "baleen/models/program/program.hpp"
#include "baleen/search/options.hpp"

namespace baleen::search {

/// Without names, so that equal programs compare equal, and with no more than the usual folds.
inline Json in_plain_form(Json program) {
  program["name"] = "custom";
  program["training"]["folds"] = std::clamp(program["training"]["folds"].get<int>(), 2, 5);
  for (Json& part : program["parts"]) part = in_plain_form(part);
  return program;
}

/// The programs that have been proposed.
class Tried {
 public:
  explicit Tried(const Trials& trials) {
    for (const Trial& trial : trials) add(trial.program);
  }

  bool contains(const Json& program) const { return texts_.contains(text_of(program)); }
  /// Says whether it is new.
  bool add(const Json& program) { return texts_.insert(text_of(program)).second; }

 private:
  std::set<std::string> texts_;
};

/// For the candidates of one round.
class Proposer {
 public:
  Proposer(const Profile& profile, const Trials& trials, const Standings& standings, Agents& agents,
           Tried& tried, const CandidateLimits& limits, Random random)
      : profile_(profile),
        trials_(trials),
        standings_(standings),
        agents_(agents),
        tried_(tried),
        limits_(limits),
        random_(random) {}

  /// `trial` with the program that `write` gives, or else marked invalid.
  template <class Write>
  Trial written(Trial trial, const Write& write) {
    Json draft;
    try {
      draft = write(trial);
    } catch (const InvalidReply& error) {
      return refused(std::move(trial), error.reply, error);
    }
    try {
      trial.program = checked(draft);
      require(tried_.add(trial.program), "this program has been tried already");
      return trial;
    } catch (const Error& error) {
      return refused(std::move(trial), text_of(draft), error);
    }
  }

  /// An edit of the trial's parent, after a cross with `mate` unless that is -1.
  Trial child(Trial trial, int mate = -1) {
    return written(std::move(trial), [&](Trial& own) {
      Json program = trials_[own.parents[0]].program;
      if (mate >= 0) {
        program = edited(own, program, mate, true);
        if (!is_valid(program)) return program;
        program = checked(program);
      }
      return edited(own, program, partner_for(own.parents[0]), false);
    });
  }

  /// A few edits of a root, each chosen with equal chances.
  Trial random_child() {
    std::vector<int> roots = standings_.ranking();
    std::erase_if(roots, [&](int id) { return trials_[id].stage != Stage::kRoot; });
    std::ranges::sort(roots);
    const int root = one_of(roots);
    return written({.stage = Stage::kRandom, .parents = {root}}, [&](Trial& own) {
      Json program = trials_[root].program;
      for (std::size_t steps = 1 + random_.below(6); steps > 0 && is_valid(program); --steps)
        program = edited(own, checked(program), one_of(roots), false);
      return program;
    });
  }

  /// Nothing if the fixer gives up.
  std::optional<Trial> repair(int id) {
    const Trial& failed = trials_[id];
    Trial trial = failed;
    trial.outcome = {};
    ++trial.repairs;
    bool gave_up = false;
    trial = written(std::move(trial), [&](Trial& own) {
      const Trial& parent = trials_[own.parents[0]];
      Json program = agents_.fix(
          {profile_, trials_, standings_, parent.program, parent.outcome, -1, false, random_},
          failed);
      gave_up = program.is_null();
      return program;
    });
    return gave_up ? std::nullopt : std::optional(trial);
  }

  int one_of(const std::vector<int>& ids) { return ids[random_.below(ids.size())]; }

 private:
  Json checked(const Json& draft) const {
    const auto require_short = [&](const Json& program) {
      require(text_of(program).size() <= limits_.program_bytes, "the program is longer than ",
              limits_.program_bytes, " bytes");
      return program;
    };
    return with_json_errors("the program", [&] {
      return require_short(in_plain_form(program::completed(require_short(draft))));
    });
  }

  bool is_valid(const Json& draft, bool must_be_new = false) const try {
    return !(tried_.contains(checked(draft)) && must_be_new);
  } catch (const Error&) {
    return false;
  }

  Trial refused(Trial trial, const std::string& text, const Error& error) const {
    trial.program = text.substr(0, limits_.program_bytes);
    trial.outcome = {Status::kInvalid, std::string(error.what()).substr(0, 2000)};
    return trial;
  }

  /// One of the best trials, or of the best single models of each kind.
  int partner_for(int parent) {
    std::vector<int> choices;
    std::map<std::string, int> of_kind;
    for (const int id : standings_.ranking()) {
      const Json& program = trials_[id].program;
      const bool leads_kind =
          program["parts"].empty() && ++of_kind[program::learner_section(program)] <= 3;
      if (id != parent && standings_[id]->may_win && (leads_kind || choices.size() < 2))
        choices.push_back(id);
    }
    return choices.empty() ? -1 : one_of(choices);
  }

  /// Draws an edit by the expert's scores, and notes it in `trial`.
  Json edited(Trial& trial, const Json& program, int partner, bool must_cross) {
    const Situation situation{
        profile_, trials_,    standings_, program, trials_[trial.parents[0]].outcome,
        partner,  must_cross, random_};
    const std::vector<Edit> edits = agents_.advise(situation);
    std::vector<double> scores = trial.stage == Stage::kRandom ? std::vector(edits.size(), 1.0)
                                                               : agents_.rate(situation, edits);
    require(scores.size() == edits.size(), "the expert must score each edit");
    const double total = std::accumulate(scores.begin(), scores.end(), 0.0);
    while (const std::optional<std::size_t> drawn = draw(scores)) {
      const Edit& edit = edits[*drawn];
      trial.prior = std::exchange(scores[*drawn], 0) / total;
      if (!edit.program.is_null() && !is_valid(edit.program, !must_cross)) continue;
      trial.edit += (trial.edit.empty() ? "" : "; ") + edit.description;
      if (edit.partner >= 0) trial.parents.push_back(edit.partner);
      return agents_.generate(situation, edit);
    }
    return program;
  }

  std::optional<std::size_t> draw(const std::vector<double>& scores) {
    std::vector<double> sums(scores.size());
    std::partial_sum(scores.begin(), scores.end(), sums.begin());
    if (sums.empty() || !(sums.back() > 0)) return {};
    const auto found = std::ranges::upper_bound(sums, random_.uniform() * sums.back());
    return std::min<std::size_t>(found - sums.begin(), sums.size() - 1);
  }

  const Profile& profile_;
  const Trials& trials_;
  const Standings& standings_;
  Agents& agents_;
  Tried& tried_;
  const CandidateLimits& limits_;
  Random random_;
};

}  // namespace baleen::search
