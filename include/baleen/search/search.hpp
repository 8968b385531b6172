#pragma once

// The search of the AgentLTV paper. Candidates are chosen and run in rounds of a fixed width, so
// the result does not depend on the number of threads.

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "baleen/eval/compare.hpp"
#include "baleen/nn/shared_device.hpp"
#include "baleen/search/agents/built_in.hpp"
#include "baleen/search/agents/knowledge.hpp"
#include "baleen/search/journal.hpp"
#include "baleen/search/rounds.hpp"
#include "baleen/search/verdict.hpp"

namespace baleen::search {

struct Result : Findings {
  /// The winner, trained on all rows.
  Model model;
};

class Search {
 public:
  Search(const Table& table, const TrainOptions& training, const Options& options)
      : table_(table),
        options_(options),
        agents_(options.agents ? options.agents : std::make_shared<BuiltInAgents>()),
        data_(table, training),
        roots_(find_roots(training.settings)),
        evaluator_(data_, options.limits),
        journal_(options.journal, data_.fingerprint({options.roots, training.settings,
                                                     options.limits.may_keep_rows})),
        threads_(ThreadPool(training.threads).threads()) {
    require(options.ensemble == 0 || training.exposure.empty(), "an ensemble takes no exposure");
    agents_->tokens = journal_.tokens();
    agents_->on_spending = [this] { journal_.set_tokens(agents_->tokens); };
  }
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;
  ~Search() {
    agents_->on_spending = [] {};
  }

  Result run() {
    if (journal_.winner()) {
      early_end_ = "the journal's search has ended, and has used its test rows";
      return finish(*journal_.winner());
    }
    explore();
    // A program can fail on rows that it has not met, as a model of counts does on a refund.
    const std::vector<int> ids = possible_winners();
    for (std::size_t i = 0;; ++i) {
      try {
        return finish(ids[i]);
      } catch (const Error&) {
        if (journal_.winner() || i + 1 == ids.size()) throw;
      }
    }
  }

 private:
  const Trials& trials() const { return journal_.trials(); }
  Standings standings() const { return {trials(), options_.reward}; }

  /// A setting goes to each root that has it.
  std::vector<Root> find_roots(const std::vector<std::string>& settings) const {
    std::vector<std::string> names = options_.roots;
    if (names.empty()) names = roots_for(data_.profile);
    std::vector<Root> roots;
    for (const TrainOptions& each : contenders({.settings = settings}, names))
      roots.push_back({each.model, program_of(each)});
    return roots;
  }

  void explore() {
    for (bool goes_on = true; goes_on;) {
      run_pending();
      Round round = next_round();
      try {
        if (early_end_.empty()) round.propose(roots_);
      } catch (const BudgetSpent& error) {
        early_end_ = error.what();
      }
      if (round.candidates().empty()) round.propose_ensemble();
      goes_on = !round.candidates().empty();
      if (goes_on) add(Trials(round.candidates()));
    }
    if (early_end_.empty() &&
        std::ranges::count_if(trials(), &Trial::is_runnable) < options_.trials)
      early_end_ = seconds_left() <= 0 ? "its time was up" : "too many candidates failed";
  }

  Round next_round() {
    const double used = watch_.seconds();
    return {options_,
            data_.profile,
            trials(),
            *agents_,
            tried_,
            data_.options.seed,
            used / (used + std::max(0.0, seconds_left()))};
  }

  void add(const Trials& round) {
    const auto first = static_cast<int>(trials().size());
    journal_.add_round(round);
    for (int id = first; id < std::ssize(trials()) && options_.on_trial; ++id) {
      if (trials()[id].outcome.status == Status::kInvalid) options_.on_trial(id, trials()[id]);
    }
  }

  /// For candidates: the budget, less what the leader would take to test and train.
  double seconds_left() const { return options_.seconds - watch_.seconds() - leaders_seconds_; }

  /// To test and train it, on more rows and folds than a candidate gets.
  double seconds_to_finish(const Outcome& outcome) const {
    constexpr double kRunsOfACandidate = 7;
    return kRunsOfACandidate * outcome.training_seconds /
           std::sqrt(std::min(threads_, options_.round_width));
  }

  void record(int id, Outcome outcome) {
    const std::lock_guard lock(recording_);
    if (has_deadline(id) && outcome.status == Status::kScored &&
        watch_.seconds() + seconds_to_finish(outcome) > options_.seconds)
      outcome = {.status = Status::kTimedOut,
                 .message = "too little time was left to train it on all rows",
                 .seconds = outcome.seconds};
    journal_.add_outcome(id, outcome);
    if (const std::vector<int> ranking = standings().ranking(); !ranking.empty()) {
      const Trial& leader = trials()[ranking[0]];
      const auto members = static_cast<double>(members_of(leader.program).size());
      leaders_seconds_ =
          seconds_to_finish(leader.outcome) * std::max(1.0, options_.ensemble / members);
    }
    if (options_.on_trial) options_.on_trial(id, trials()[id]);
  }

  /// On a quarter of the rows, a candidate may fall behind its parent by as much as the median one
  /// of earlier rounds did. Kinds of models differ in their need for rows, so parents are the
  /// measure.
  std::function<bool(const Measures&)> screening_rule(const Trial& candidate) const {
    constexpr std::size_t kFewestToJudgeBy = 6;
    if (candidate.stage == Stage::kEnsemble) return nullptr;
    const Scale scale(trials(), options_.reward.weights);
    const auto parents_score = [&](const Trial& trial) {
      if (trial.parents.empty()) return -HUGE_VAL;
      const Outcome& parent = trials()[trial.parents[0]].outcome;
      return parent.was_screened ? scale.score(parent.screening) : -HUGE_VAL;
    };
    std::vector<double> gains;
    for (const Trial& trial : trials()) {
      if (trial.round < candidate.round && trial.outcome.was_screened &&
          !std::isinf(parents_score(trial)))
        gains.push_back(scale.score(trial.outcome.screening) - parents_score(trial));
    }
    std::ranges::sort(gains);
    const double least = gains.size() < kFewestToJudgeBy
                             ? -HUGE_VAL
                             : parents_score(candidate) + std::min(0.0, gains[gains.size() / 2]);
    return [=](const Measures& measures) { return scale.score(measures) >= least; };
  }

  void run_pending() {
    std::vector<std::pair<int, Evaluator::Conditions>> pending;
    for (int id = 0; id < std::ssize(trials()); ++id) {
      if (trials()[id].outcome.status == Status::kPending)
        pending.push_back({id, {.is_promising = screening_rule(trials()[id])}});
    }
    if (pending.empty()) return;
    const auto count = static_cast<int>(pending.size());
    const std::shared_ptr<Device>& device = data_.options.device;
    const auto gpu = device && device->most_side_by_side() > 1
                         ? std::make_shared<SharedDevice>(device, count)
                         : nullptr;

    ThreadPool(gpu ? count : threads_).run(count, [&](int index, int /*thread*/) {
      auto& [id, conditions] = pending[index];
      conditions.threads = std::max(1, threads_ / count);
      conditions.device = gpu;
      conditions.seconds = seconds_for(id);
      const Outcome outcome = evaluator_.run(trials()[id].program, conditions);
      if (gpu) gpu->leave();
      record(id, outcome);
    });
  }

  /// The first root has none, so that there is a model. Time for the ensemble is set aside.
  bool has_deadline(int id) const { return id > 0 && trials()[id].stage != Stage::kEnsemble; }

  double seconds_for(int id) const {
    if (!has_deadline(id)) return options_.limits.seconds;
    return std::min({options_.limits.seconds, options_.seconds / 5, seconds_left()});
  }

  std::vector<int> possible_winners() const {
    const Standings all = standings();
    std::vector<int> ids = all.ranking();
    require(!ids.empty(), "no candidate could be trained; of '", trials()[0].edit,
            "': ", trials()[0].outcome.message);
    require(all[ids[0]]->may_win,
            "no candidate's total holds on the validation rows; the best is off by ",
            std::round(100 * trials()[ids[0]].outcome.total_error),
            "%. If the level of spend has moved, raise the total's tolerance");
    std::erase_if(ids, [&](int id) { return !all[id]->may_win; });
    return ids;
  }

  Result finish(int winner) {
    TrainOptions options = data_.options;
    options.program = trials()[winner].program;
    Model model = train(table_, options);
    options.program["training"]["folds"] = Evaluator::kFolds;
    const Table open = table_.take(data_.sealed.train);
    const Model judged = train(open, options);
    if (!journal_.winner()) journal_.set_winner(winner);
    const Verdict verdict = judge(judged, open, table_.take(data_.sealed.held_out), data_);
    return {{trials(), standings(), winner, verdict, early_end_, agents_->tokens},
            std::move(model)};
  }

  Stopwatch watch_;
  const Table& table_;
  const Options& options_;
  std::shared_ptr<Agents> agents_;
  Data data_;
  std::vector<Root> roots_;
  Evaluator evaluator_;
  Journal journal_;
  Tried tried_{journal_.trials()};
  int threads_;
  std::atomic<double> leaders_seconds_ = 0;
  std::mutex recording_;
  std::string early_end_;
};

/// Finds a program for the table. Of `training`, the model is not read, the settings go to the
/// roots, and a time column orders the training, validation and test rows.
inline Result find_model(const Table& table, const TrainOptions& training,
                         const Options& options = {}) {
  options.check();
  const std::optional<Table> mature = without_young_users(table, training.target);
  return Search(mature ? *mature : table, training, options).run();
}

}  // namespace baleen::search
