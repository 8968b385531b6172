#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "baleen/data/schema.hpp"
#include "baleen/metrics/evaluation.hpp"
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

  Scores scores() const { return {ltv, pay_probability, whale_score, will_pay}; }

  /// Rows from the likeliest whale down; by `ltv` if the model has no detector.
  Rows whale_ranking() const { return Ranked(whale_score.empty() ? ltv : whale_score).order; }

  std::size_t count(RowFlag flag) const {
    return std::ranges::count_if(flags, [&](std::uint8_t row) { return (row & flag) != 0; });
  }
};

}  // namespace baleen
