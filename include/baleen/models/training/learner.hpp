#pragma once

// A learner is fitted to each fold's training rows, to find when boosting should stop and how to
// calibrate, and then once to all rows. That one fit is the model, so it can be read and explained.
// Oversampling happens inside each fit, and never sees the rows that judge it.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "baleen/classic/platt.hpp"
#include "baleen/models/training/setup.hpp"

namespace baleen::detail {

inline Meaning meaning_of(const TreeOptions& /*options*/) { return Meaning::kChance; }
inline Meaning meaning_of(const PoissonTreeOptions& /*options*/) { return Meaning::kCount; }
inline Meaning meaning_of(const SvmOptions& /*options*/) { return Meaning::kMargin; }
inline Meaning meaning_of(const LifetimeOptions& /*options*/) { return Meaning::kLifetime; }
inline Meaning meaning_of(const MultiplierOptions& /*options*/) { return Meaning::kAmount; }
inline Meaning meaning_of(const ForestOptions& options) {
  return options.regression ? Meaning::kAmount : Meaning::kChance;
}

inline Meaning meaning_of(const LinearOptions& options) {
  if (options.family == Regression::kLogistic) return Meaning::kChance;
  return options.family == Regression::kPoisson ? Meaning::kCount : Meaning::kAmount;
}

inline Meaning meaning_of(const BoostOptions& options) {
  if (options.custom.slope)
    return options.custom.link == Link::kLogistic ? Meaning::kChance : Meaning::kAmount;
  if (options.loss == Loss::kLogistic) return Meaning::kChance;
  if (options.loss == Loss::kZiln) return Meaning::kZiln;
  if (options.loss == Loss::kQuantile) return Meaning::kQuantile;
  return options.loss == Loss::kPoisson ? Meaning::kCount : Meaning::kAmount;
}

class LearnerTraining {
 public:
  explicit LearnerTraining(TrainingSetup& setup)
      : setup_(setup),
        model_(setup.model),
        options_(program::learner_options(model_.program)),
        smote_(program::smote_options(model_.program)),
        inputs_(model_.schema.read(*setup.table)) {
    if (auto* boost = std::get_if<BoostOptions>(&options_)) prepare(*boost);
    if (auto* lifetimes = std::get_if<LifetimeOptions>(&options_);
        lifetimes != nullptr && model_.recipe) {
      require(model_.recipe->label == Label::kSpend,
              "a buy-till-you-die model predicts only spend");
      lifetimes->horizon = in_days(model_.recipe->horizon);
    }

    fitted_.meaning = std::visit([](const auto& options) { return meaning_of(options); }, options_);
    require(!smote_ || is_classifier(fitted_.meaning),
            "oversampling is only for models of who pays");
    require(setup.splits > 0 || !needs_platt(),
            "probabilities after an SVM or oversampling need at least 2 folds");
    summarize_labels();
    FitCost::of(options_, setup.rows.size(), model_.schema).require_within(setup.options.limit);
    // One setting for all fits, so that the folds' decision values are on the model's own scale.
    if (auto* svm = std::get_if<SvmOptions>(&options_))
      *svm = searched(
          {model_.schema, inputs_, setup.labels, setup.rows, {}, setup.pool, setup.options.seed},
          *svm);
  }

  void run() {
    const bool by_time = !setup_.options.time.empty();
    // Rows that a tree did not draw are held out for free, unless their user or a copy was drawn.
    const bool by_bag = std::holds_alternative<ForestOptions>(options_) && !smote_ && !by_time &&
                        setup_.groups.empty();
    const int splits = by_bag ? 0 : setup_.splits;
    fits_ = by_time ? 1 : splits + 1;
    for (int index = 0; index < splits; ++index)
      cross_validate(setup_.split(index), index, by_time);
    if (!by_time) fit(final_options(), setup_.rows, {}, splits);
    if (by_bag) hold_out_of_bag();
    if (setup_.cluster.any(!setup_.held_out.empty())) calibrate();
    model_.fitted = std::move(fitted_);
  }

 private:
  bool needs_platt() const { return smote_ || fitted_.meaning == Meaning::kMargin; }

  void prepare(BoostOptions& boost) {
    boost.custom = setup_.options.loss;
    boost.check();
    if (boost.custom.slope) return;
    // Refunds are learned as 0, and calibration takes them off the total.
    if (boost.loss != Loss::kTweedie && boost.loss != Loss::kZiln) return;
    for (double& label : setup_.labels.values) label = std::max(label, 0.0);
  }

  void summarize_labels() {
    const Labels& labels = setup_.labels;
    if (fitted_.meaning == Meaning::kCount) labels.require_counts(setup_.rows);
    const auto [lowest, highest] = labels.range(setup_.rows);
    fitted_.lowest = std::min(lowest, 0.0);
    fitted_.highest = std::max(highest, 0.0);
    if (fitted_.meaning == Meaning::kLifetime ||
        std::holds_alternative<MultiplierOptions>(options_))
      fitted_.lowest = 0;
    const std::size_t payers = model_.labels.payers, others = model_.labels.rows - payers;
    const std::size_t fewest =
        is_classifier(fitted_.meaning) && others > 0 ? std::min(payers, others) : payers;
    require(setup_.splits == 0 || fewest >= (smote_ ? 3U : 2U),
            "too few payers, or too few others, to hold any out: ", payers, " of ",
            model_.labels.rows, " rows pay");
    if (!is_classifier(fitted_.meaning)) return;
    fitted_.lowest = 0;
    const double pay = labels.classes(setup_.rows).mean(setup_.rows);
    fitted_.payer_mean =
        labels.mean(setup_.rows, [](double label) { return std::max(label, 0.0); }) / pay;
  }

  void fit(const LearnerOptions& options, std::span<const Row> rows,
           std::span<const Row> validation, int index) {
    const auto progress = [&](double done) {
      setup_.report(index, fits_, {.done = done, .losses = {}});
      setup_.stop_if_cancelled();
    };
    const Sample sample{model_.schema, inputs_,          setup_.labels,       rows,
                        validation,    setup_.pool,      setup_.options.seed, progress,
                        setup_.groups, setup_.checkpoint};
    progress(0);
    fitted_.stand_ins = StandIns::fit(sample);
    const auto learn_from = [&](const Sample& lessons) {
      std::visit([&](const auto& each) { fitted_.model = learn(lessons, each); }, options);
    };
    if (!smote_) return learn_from(sample);
    classic::SmotePlan plan(sample, *smote_);
    const Rows all = all_rows(plan.seeds.size() + validation.size());
    const std::span<const Row> grown = std::span(all).first(plan.seeds.size());
    plan.append(validation);
    const Rows groups = setup_.groups.empty() ? plan.seeds : picked<Row>(setup_.groups, plan.seeds);
    learn_from({model_.schema, plan.inputs(inputs_), plan.labels(setup_.labels), grown,
                std::span(all).subspan(grown.size()), setup_.pool, sample.seed, progress, groups,
                sample.checkpoint});
  }

  void cross_validate(const Split& split, int index, bool is_final) {
    LearnerOptions options = options_;
    // Reports are wanted only of the model itself.
    if (auto* tree = std::get_if<PoissonTreeOptions>(&options);
        tree != nullptr && !is_final && !tree->one_standard_error)
      tree->table_folds = 0;
    if (auto* forest = std::get_if<ForestOptions>(&options); forest != nullptr && !is_final)
      forest->permutation_importance = false;
    fit(options, split.train, split.held_out, index);
    if (std::holds_alternative<BoostOptions>(options)) {
      const TreeSum& sum = fitted_.trees()->sum();
      model_.held_out.best_epochs.push_back(static_cast<int>(sum.trees.size()) / sum.outputs());
    }
    constexpr std::size_t kRowsAtOnce = 1 << 16;
    for (std::size_t first = 0; first < split.held_out.size(); first += kRowsAtOnce) {
      const auto rows = std::span(split.held_out)
                            .subspan(first, std::min(kRowsAtOnce, split.held_out.size() - first));
      const Outputs outputs = fitted_.outputs(inputs_.take(rows), setup_.pool);
      outputs_.resize(outputs.size());
      for (std::size_t k = 0; k < outputs.size(); ++k)
        outputs_[k].insert(outputs_[k].end(), outputs[k].begin(), outputs[k].end());
      setup_.held_out.append_range(rows);
    }
  }

  LearnerOptions final_options() const {
    LearnerOptions options = options_;
    const std::vector<int>& best = model_.held_out.best_epochs;
    if (!best.empty()) {
      const double mean =
          std::accumulate(best.begin(), best.end(), 0.0) / static_cast<double>(best.size());
      std::get<BoostOptions>(options).trees = std::max(1, static_cast<int>(std::ceil(mean)));
    }
    return options;
  }

  void hold_out_of_bag() {
    const std::vector<double> outputs =
        std::move(std::get<TreeModel>(fitted_.model).report.out_of_bag);
    outputs_.resize(1);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (!std::isnan(outputs[i]))
        setup_.held_out.push_back(setup_.rows[i]), outputs_[0].push_back(outputs[i]);
    }
  }

  void calibrate() {
    const Labels& labels = setup_.labels;
    const auto held_out = [&](Values values) {
      return values.empty() ? std::vector<double>() : picked(values, setup_.held_out);
    };
    if (needs_platt()) {
      std::vector<double> evidence = outputs_[0];
      for (double& output : evidence) output = fitted_.evidence(output);
      fitted_.platt = fit_platt(evidence, held_out(labels.values), held_out(labels.weights));
    }
    const auto scores = [&] {
      std::vector<std::uint8_t> flags(setup_.held_out.size());
      return std::vector(std::move(
          fitted_.finish(outputs_, model_.calibration, held_out(labels.exposures), flags)["ltv"]));
    };
    if (fitted_.meaning != Meaning::kQuantile) setup_.calibrate(scores(), fitted_.lowest);
    setup_.judge(scores(), sort_on_cpu);
  }

  TrainingSetup& setup_;
  Model& model_;
  LearnerOptions options_;
  std::optional<SmoteOptions> smote_;
  Inputs inputs_;
  /// Holds the latest fit.
  FittedLearner fitted_;
  int fits_ = 1;
  Outputs outputs_;
};

}  // namespace baleen::detail
