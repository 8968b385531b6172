#pragma once

// Any learner but a network inside a model: from its outputs to scores.

#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "baleen/classic/lifetime_model.hpp"
#include "baleen/classic/linear_model.hpp"
#include "baleen/classic/multiplier_model.hpp"
#include "baleen/classic/platt_scale.hpp"
#include "baleen/classic/svm_model.hpp"
#include "baleen/data/stand_ins.hpp"
#include "baleen/models/calibration.hpp"
#include "baleen/models/labels.hpp"
#include "baleen/models/named_values.hpp"
#include "baleen/trees/tree_model.hpp"

namespace baleen {

/// What a learner's first output is.
enum class Meaning {
  kAmount,
  /// A quantile of the amount, which is not meant to add up to the total.
  kQuantile,
  kCount,
  /// Of paying.
  kChance,
  /// Above 0 for a likely payer.
  kMargin,
  /// An amount, followed by the chance of paying and sigma.
  kZiln,
  /// An amount, followed by the chance of being alive.
  kLifetime,
};

inline bool is_classifier(Meaning meaning) {
  return meaning == Meaning::kChance || meaning == Meaning::kMargin;
}

/// What learners say of a row. Each offers only some of it.
struct LearnerScores {
  double ltv = 0;
  double pay_probability = 1;
  double will_pay = 0;
  double alive = 0;
  double mode = 0;
  double rate = 0;
  double sigma = 0;
};

struct FittedLearner {
  std::variant<LinearModel, TreeModel, SvmModel, LifetimeModel, MultiplierModel> model{};
  StandIns stand_ins{};
  Meaning meaning = Meaning::kAmount;
  /// Bounds on an amount, or on a rate.
  double lowest = 0;
  double highest = 0;
  /// A classifier expects this of every payer.
  double payer_mean = 0;
  /// For a margin, and for a chance that was learned on oversampled rows.
  std::optional<PlattScale> platt{};

  /// Null for a model that is not made of trees.
  const TreeModel* trees() const { return std::get_if<TreeModel>(&model); }

  Outputs outputs(const Inputs& inputs, ThreadPool& pool) const {
    return stand_ins.average(inputs, [&](const Inputs& known) {
      return std::visit([&](const auto& each) { return each.score(known, pool); }, model);
    });
  }

  /// What `platt` reads of a classifier's output.
  double evidence(double output) const {
    return meaning == Meaning::kChance ? log_odds(output) : output;
  }

  using Offer = std::vector<std::pair<std::string, double LearnerScores::*>>;

  Offer offer(bool has_exposure) const {
    Offer result{{"ltv", &LearnerScores::ltv}};
    const bool decides = is_classifier(meaning) || meaning == Meaning::kCount;
    if (decides || meaning == Meaning::kZiln)
      result.emplace_back("pay_probability", &LearnerScores::pay_probability);
    if (decides) result.emplace_back("will_pay", &LearnerScores::will_pay);
    if (meaning == Meaning::kZiln) result.emplace_back("sigma", &LearnerScores::sigma);
    if (meaning == Meaning::kLifetime) result.emplace_back("alive", &LearnerScores::alive);
    if (meaning == Meaning::kCount) result.emplace_back("mode", &LearnerScores::mode);
    if (has_exposure) result.emplace_back("rate", &LearnerScores::rate);
    return result;
  }

  LearnerScores finish(const RowOutputs& outputs, const Calibration& calibration, double exposure,
                       std::uint8_t& flags) const {
    LearnerScores scores{.ltv = outputs[0], .alive = outputs[1], .sigma = outputs[2]};
    if (is_classifier(meaning)) {
      // The decision is the learner's own, before any correction: oversampling is meant to move it.
      scores.will_pay = evidence(outputs[0]) > 0 ? 1 : 0;
      scores.pay_probability = platt ? (*platt)(evidence(outputs[0])) : outputs[0];
      scores.ltv = scores.pay_probability * payer_mean;
    }
    if (meaning == Meaning::kZiln) scores.pay_probability = outputs[1];
    scores.rate = bounded(calibration(scores.ltv), meaning == Meaning::kZiln ? outputs[1] : 1,
                          lowest, highest, flags);
    scores.ltv = scores.rate * exposure;
    if (meaning == Meaning::kCount) {
      scores.pay_probability = -std::expm1(-scores.ltv);
      scores.mode = poisson_mode(scores.ltv);
      scores.will_pay = scores.mode >= 1 ? 1 : 0;
    }
    return scores;
  }

  /// `exposures` may be empty.
  NamedValues finish(const Outputs& outputs, const Calibration& calibration, Values exposures,
                     std::span<std::uint8_t> flags) const {
    NamedValues values;
    std::vector<std::pair<double*, double LearnerScores::*>> columns;
    for (const auto& [name, score] : offer(!exposures.empty()))
      columns.emplace_back((values[name] = std::vector<double>(flags.size())).data(), score);
    for (std::size_t row = 0; row < flags.size(); ++row) {
      RowOutputs own{};
      for (std::size_t k = 0; k < outputs.size(); ++k) own[k] = outputs[k][row];
      const LearnerScores scores =
          finish(own, calibration, exposures.empty() ? 1 : exposures[row], flags[row]);
      for (const auto& [column, score] : columns) column[row] = scores.*score;
    }
    return values;
  }
};

}  // namespace baleen
