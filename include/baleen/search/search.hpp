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
#include "baleen/search/agents/built_in.hpp"
#include "baleen/search/agents/knowledge.hpp"
#include "baleen/search/journal.hpp"
#include "baleen/search/rounds.hpp"
#include "baleen/search/team.hpp"
#include "baleen/search/verdict.hpp"

namespace baleen::search {

struct Result : Findings {
  /// The winner, trained on all rows.
  Model model;
};

class Search {
 public:
  Search(const Table& table, const TrainOptions& training, const Options& options,
         const Cluster& cluster)
      : table_(table),
        options_(options),
        agents_(options.agents ? options.agents : std::make_shared<BuiltInAgents>()),
        data_(table, training),
        team_(data_, options.limits, cluster),
        roots_(find_roots(training.settings)),
        journal_(options.journal, data_.fingerprint({options.roots, training.settings,
                                                     options.limits.may_keep_rows})) {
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
      if (goes_on) add(round.candidates());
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
           std::sqrt(std::min(team_.threads(), options_.round_width));
  }

  void record(int id, Outcome outcome) {
    const std::scoped_lock lock(recording_);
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
  double least_promise(const Trial& candidate, const Scale& scale) const {
    constexpr std::size_t kFewestToJudgeBy = 6;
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
    return gains.size() < kFewestToJudgeBy
               ? -HUGE_VAL
               : parents_score(candidate) + std::min(0.0, gains[gains.size() / 2]);
  }

  void run_pending() {
    const Scale scale(trials(), options_.reward.weights);
    std::vector<Job> jobs;
    for (int id = 0; id < std::ssize(trials()); ++id) {
      const Trial& trial = trials()[id];
      if (trial.outcome.status != Status::kPending) continue;
      const double seconds =
          std::min(options_.limits.seconds, has_deadline(id) ? options_.seconds / 5 : HUGE_VAL);
      jobs.push_back({{id, seconds, has_deadline(id), trial.stage != Stage::kEnsemble, scale,
                       least_promise(trial, scale)},
                      trial.program});
    }
    team_.run(
        jobs, [this] { return seconds_left(); },
        [this](int id, const Outcome& outcome) { record(id, outcome); });
  }

  /// The first root has none, so that there is a model. Time for the ensemble is set aside.
  bool has_deadline(int id) const { return id > 0 && trials()[id].stage != Stage::kEnsemble; }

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
  Team team_;
  std::vector<Root> roots_;
  Journal journal_;
  Tried tried_{journal_.trials()};

  std::atomic<double> leaders_seconds_ = 0;
  std::mutex recording_;
  std::string early_end_;
};

/// One rank's part in a search of a table that all have.
inline std::optional<Result> take_part(const Table& table, const TrainOptions& training,
                                       const Options& options, const Cluster& cluster) {
  options.check();
  require(training.checkpoint.empty(),
          "a search resumes from its journal, and takes no checkpoint");
  const std::optional<Table> mature = without_young_users(table, training.target);
  const Table& users = mature ? *mature : table;
  if (cluster.rank() == 0) return Search(users, training, options, cluster).run();
  Team(Data(users, training), options.limits, cluster).help();
  return {};
}

/// Finds a program for the table. Of `training`, the model is not read, the settings go to the
/// roots, and a time column orders the training, validation and test rows.
inline Result find_model(const Table& table, const TrainOptions& training,
                         const Options& options = {}) {
  require(training.cluster->is_alone(), "several ranks search with find_model_together");
  return *take_part(table, training, options, kAlone);
}

/// The same for the ranks of training.cluster, each with its shard. Only the first gets the result,
/// and uses the agents, the journal and `on_trial`.
inline std::optional<Result> find_model_together(const Table& shard, TrainOptions training,
                                                 const Options& options = {}) {
  const Cluster& cluster = *training.cluster;
  if (cluster.is_alone()) return find_model(shard, training, options);
  require_same_columns(shard, cluster);
  training = ignoring_row_numbers(shard, training);
  training.cluster = &kAlone;
  return take_part(whole_table(shard, cluster), training, options, cluster);
}

}  // namespace baleen::search
