#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "baleen/metrics/classes.hpp"
#include "baleen/metrics/errors.hpp"
#include "baleen/metrics/ordering.hpp"
#include "baleen/metrics/whales.hpp"

namespace baleen {

/// What a model says of each user. Where it has no score for paying or for whales, the predicted
/// amount stands in.
struct Scores {
  Values ltv;
  Values pay{};
  Values whale{};
  /// Above 0.5 for a user whom the model calls a payer; by default `pay`, if there is one.
  Values will_pay{};

  Values decisions() const { return will_pay.empty() ? pay : will_pay; }
};

/// Every metric of one model on one table.
struct Evaluation {
  std::size_t payers = 0;
  std::size_t negative_labels = 0;
  double whale_threshold = 0;
  std::size_t whales = 0;
  Metric auc;
  Metric gini;
  Metric payer_gini;
  Metric whale_gini;
  Metric spearman;
  /// All zero if the model has no decisions.
  Confusion confusion;
  ErrorSums errors;
  Deciles deciles;
  /// Pairs of K and the share of whales in the top K.
  std::vector<std::pair<std::size_t, Metric>> recalls;
  /// For the first K.
  std::vector<WhaleLevel> whale_levels;
};

/// `top` lists each K for the whale recall; by default 1%, 2%, 5% and 10% of the users.
inline Evaluation evaluate_scores(Values labels, const Scores& scores, double whale_threshold,
                                  std::vector<std::size_t> top = {},
                                  const Sorter& sort = sort_on_cpu) {
  Evaluation result;
  result.errors = errors(labels, scores.ltv);
  const Ranked by_label(labels, sort);
  const Ranked by_ltv(scores.ltv, sort);
  const auto or_ltv = [&](Values own) { return own.empty() ? by_ltv : Ranked(own, sort); };
  result.deciles = deciles(labels, by_ltv);
  const auto pays = [](double label) { return label > 0; };
  result.payers = std::ranges::count_if(labels, pays);
  result.negative_labels = std::ranges::count_if(labels, [](double label) { return label < 0; });
  result.auc = auc(labels, or_ltv(scores.pay));
  if (!scores.decisions().empty()) result.confusion = confusion(labels, scores.decisions());
  result.gini = gini(by_label, by_ltv);
  result.payer_gini = gini_among(labels, scores.ltv, pays, sort);
  result.whale_gini =
      gini_among(labels, scores.ltv, [&](double label) { return label >= whale_threshold; }, sort);
  result.spearman = spearman(by_label, by_ltv);

  const WhaleSearch search(labels, or_ltv(scores.whale), whale_threshold);
  if (top.empty()) {
    for (const std::size_t percent : {1, 2, 5, 10})
      top.push_back((labels.size() * percent + 99) / 100);
    top.erase(std::ranges::unique(top).begin(), top.end());
  }
  result.whale_threshold = whale_threshold;
  result.whales = search.whales();
  for (const std::size_t k : top) result.recalls.emplace_back(k, search.recall_at(k));
  result.whale_levels = search.found_by_level(top[0]);
  return result;
}

}  // namespace baleen
