#pragma once

// Any learner but a network inside a Model: from its outputs to
// Predictions.

#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "baleen/classic/lifetimes.hpp"
#include "baleen/classic/multiplier.hpp"
#include "baleen/classic/platt.hpp"
#include "baleen/classic/svm.hpp"
#include "baleen/models/calibration.hpp"
#include "baleen/models/labels.hpp"
#include "baleen/models/predictions.hpp"
#include "baleen/trees/poisson_tree.hpp"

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

  /// `exposures` may be empty.
  Predictions predictions(Outputs outputs, const Calibration& calibration, Values exposures,
                          std::vector<std::uint8_t> flags) const {
    Predictions result;
    result.flags = std::move(flags);
    result.ltv = std::move(outputs[0]);
    if (is_classifier(meaning)) classify(result);
    if (meaning == Meaning::kLifetime) result.alive = std::move(outputs[1]);
    const bool is_ziln = meaning == Meaning::kZiln;
    if (is_ziln) result.pay_probability = std::move(outputs[1]);
    for (std::size_t row = 0; row < result.ltv.size(); ++row) {
      const double pay = is_ziln ? result.pay_probability[row] : 1;
      result.ltv[row] =
          bounded(calibration(result.ltv[row]), pay, lowest, highest, result.flags[row]);
      if (is_ziln)
        result.distribution.push_back(Ziln::with_mean(result.ltv[row], pay, outputs[2][row]));
    }
    if (!exposures.empty()) result.rate = result.ltv;
    for (std::size_t row = 0; row < exposures.size(); ++row) result.ltv[row] *= exposures[row];
    if (meaning == Meaning::kCount) count(result);
    return result;
  }

 private:
  /// The decision is the learner's own, before any correction: oversampling is meant to move it.
  void classify(Predictions& result) const {
    for (double& output : result.ltv) {
      result.will_pay.push_back(evidence(output) > 0 ? 1 : 0);
      result.pay_probability.push_back(platt ? (*platt)(evidence(output)) : output);
      output = result.pay_probability.back() * payer_mean;
    }
  }

  static void count(Predictions& result) {
    for (const double mean : result.ltv) {
      result.pay_probability.push_back(-std::expm1(-mean));
      result.mode.push_back(poisson_mode(mean));
      result.will_pay.push_back(result.mode.back() >= 1 ? 1 : 0);
    }
  }
};

}  // namespace baleen
