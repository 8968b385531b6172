#pragma once

// Trains a candidate within its limits, and measures it on the validation rows.

#include <algorithm>
#include <atomic>

#include <functional>

#include <optional>
#include <utility>

#include "baleen/core/stopwatch.hpp"
#include "baleen/models/train.hpp"
#include "baleen/search/data.hpp"
#include "baleen/search/measure.hpp"
#include "baleen/search/options.hpp"

namespace baleen::search {

/// Any number of threads may use one.
class Evaluator {
 public:
  /// Candidates train on fewer folds than the final model, to save time.
  static constexpr int kFolds = 2;

  struct Conditions {
    int threads = 1;
    std::shared_ptr<Device> device{};
    double seconds = HUGE_VAL;
    /// Whether the measures after a quarter of the rows earn a full run. Without it there is only
    /// the full run.
    std::function<bool(const Measures&)> is_promising{};
  };

  Evaluator(const Data& data, const CandidateLimits& limits)
      : data_(data),
        limits_(limits),
        labels_(data.validation[data.options.target].numbers()),
        users_(Grouping::by(data.validation, data.options.id)),
        seen_(data.training.take(some_rows(all_rows(data.training.rows()), kRowsForOverfit))) {
    const auto rows = static_cast<double>(data.profile.rows);
    if (rows * data.profile.payer_share >= kFewestPayersToScreen)
      quarter_ = data.training.take(hold_out(data.training, data.options, 4).held_out);
  }

  Outcome run(const Json& program, const Conditions& conditions) {
    const Stopwatch watch;
    std::atomic<bool> is_late = false;
    TrainOptions options = data_.options;
    options.program = program;
    options.program["training"]["folds"] = kFolds;
    options.threads = conditions.threads;
    options.device = conditions.device;
    options.limit = {limits_.work, limits_.megabytes * 0x1p20};
    options.memo = &memo_;
    options.progress = [&](const TrainProgress& /*any*/) {
      return !(is_late = watch.seconds() > conditions.seconds);
    };
    Outcome outcome;
    try {
      const auto screening = conditions.is_promising ? screen(options) : std::nullopt;
      outcome = screening && !conditions.is_promising(*screening)
                    ? Outcome{Status::kStoppedEarly, "it was weak on a quarter of the rows"}
                    : full_run(options);
      outcome.was_screened = screening.has_value();
      outcome.screening = screening.value_or(Measures());
    } catch (const OverLimit& error) {
      outcome = {Status::kOverLimit, error.what()};
    } catch (const std::exception& error) {
      outcome = is_late ? Outcome{Status::kTimedOut, "it ran past its time limit"}
                        : Outcome{Status::kFailed, error.what()};
    }
    outcome.seconds = watch.seconds();
    return outcome;
  }

 private:
  static constexpr std::size_t kRowsForOverfit = 4000;
  static constexpr double kFewestPayersToScreen = 2000;

  /// Nothing if the rows are too few to tell, or to train on.
  std::optional<Measures> screen(const TrainOptions& options) const try {
    if (!quarter_) return {};
    const Model model = train(*quarter_, options);
    return measure(labels_, scores(model, data_.validation, options), users_).measures;
  } catch (const Error&) {
    return {};
  }

  Outcome full_run(const TrainOptions& options) const {
    const Stopwatch training;
    const double saved = Memo::seconds_saved();
    const Model model = train(data_.training, options);
    const double training_seconds = training.seconds() + Memo::seconds_saved() - saved;
    if (model.keeps_training_rows() && !limits_.may_keep_rows)
      throw OverLimit("its model file would hold training rows");
    const Stopwatch watch;
    const std::vector<double> ltv = scores(model, data_.validation, options);
    const double microseconds = 1e6 * watch.seconds() / static_cast<double>(ltv.size());
    if (microseconds > limits_.microseconds)
      throw OverLimit(message("scoring took ", microseconds, " microseconds a row"));

    Outcome outcome =
        measure(labels_, ltv, users_,
                options.weight.empty() ? Values() : data_.validation[options.weight].numbers());
    outcome.training_seconds = training_seconds;
    const Values seen_labels = seen_[options.target].numbers();
    const std::vector<double> seen_scores = scores(model, seen_, options);
    widen_noise(outcome, *errors(seen_labels, seen_scores).rmse());
    const Metric on_seen = gini(seen_labels, seen_scores);
    outcome.diagnostics.overfit = on_seen.value_or(outcome.measures.gini) - outcome.measures.gini;
    if (const std::vector<int>& best = model.held_out.best_epochs; !best.empty()) {
      const Json& program = model.program;
      outcome.diagnostics.budget_used =
          std::ranges::max(best) /
          (program.contains("boost") ? program["boost"]["trees"] : program["training"]["epochs"])
              .get<double>();
    }
    return outcome;
  }

  /// Validation rows without a whale understate their own noise, and the total that the model
  /// learned is a matter of luck too.
  void widen_noise(Outcome& outcome, double training_rmse) const {
    const double share =
        static_cast<double>(labels_.values.size()) / static_cast<double>(data_.training.rows());
    outcome.total_noise *= std::sqrt(1 + share);
    if (training_rmse > outcome.measures.rmse && outcome.measures.rmse > 0)
      outcome.total_noise *= training_rmse / outcome.measures.rmse;
  }

  static std::vector<double> scores(const Model& model, const Table& users,
                                    const TrainOptions& options) {
    return model.predict(users, {.threads = options.threads, .device = options.device}).ltv;
  }

  const Data& data_;
  CandidateLimits limits_;
  Ranked labels_;
  Grouping users_;
  /// Some of the training rows.
  Table seen_;
  std::optional<Table> quarter_;
  Memo memo_{std::size_t{1} << 29U};
};

}  // namespace baleen::search
