#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "baleen/data/schema.hpp"
#include "baleen/metrics/evaluation.hpp"
#include "baleen/models/named_values.hpp"
#include "baleen/models/ziln_distribution.hpp"

namespace baleen {

/// A value for each row of the table. What the model does not offer is empty.
struct Predictions {
  /// Expected value, in the target's own units.
  std::vector<double> ltv;
  std::vector<double> pay_probability;
  /// The chance of a label below 0.
  std::vector<double> negative_probability;
  /// The expected value up to each shorter horizon, by the name of its label.
  std::vector<std::pair<std::string, std::vector<double>>> earlier_ltv;
  /// 1 where a classifier, or a model of counts, calls the user a payer, else 0.
  std::vector<double> will_pay;
  /// Under a buy-till-you-die model, the chance that the customer has not left.
  std::vector<double> alive;
  /// The likeliest count.
  std::vector<double> mode;
  /// `ltv` for one unit of exposure.
  std::vector<double> rate;
  /// The chance of paying times `whale_given_payer`. It ranks whales; it is no probability.
  std::vector<double> whale_score;
  std::vector<double> whale_given_payer;
  /// For quantiles and cohort intervals.
  std::vector<Ziln> distribution;
  /// Row after row, `embedding_width` each; only on request.
  std::vector<float> embedding;
  int embedding_width = 0;
  /// Sums of RowFlag.
  std::vector<std::uint8_t> flags;

  static Predictions of(NamedValues values, std::vector<std::uint8_t> flags) {
    Predictions result;
    result.flags = std::move(flags);
    for (const auto& [name, part] : named_parts()) result.*part = std::move(values[name]);
    const std::vector<double>& sigma = values["sigma"];
    for (std::size_t row = 0; row < std::min(sigma.size(), result.pay_probability.size()); ++row)
      result.distribution.push_back(
          Ziln::with_mean(result.ltv[row], result.pay_probability[row], sigma[row]));
    return result;
  }

  using NamedPart = std::pair<const char*, std::vector<double> Predictions::*>;

  /// "ltv" is the first.
  static constexpr std::array<NamedPart, 9> named_parts() {
    return {{{"ltv", &Predictions::ltv},
             {"pay_probability", &Predictions::pay_probability},
             {"negative_probability", &Predictions::negative_probability},
             {"will_pay", &Predictions::will_pay},
             {"alive", &Predictions::alive},
             {"mode", &Predictions::mode},
             {"rate", &Predictions::rate},
             {"whale_score", &Predictions::whale_score},
             {"whale_given_payer", &Predictions::whale_given_payer}}};
  }

  Scores scores() const { return {ltv, pay_probability, whale_score, will_pay}; }

  /// Rows from the likeliest whale down; by `ltv` if the model has no detector.
  Rows whale_ranking() const { return Ranked(whale_score.empty() ? ltv : whale_score).order; }

  std::size_t count(RowFlag flag) const {
    return std::ranges::count_if(flags, [&](std::uint8_t row) { return (row & flag) != 0; });
  }
};

}  // namespace baleen
