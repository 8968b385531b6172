#pragma once

// Paired bootstrap intervals. Every model is measured on the same resamples of the users, so the
// noise of which whales happened to be drawn cancels in a difference.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <string_view>
#include <vector>

#include "baleen/core/thread_pool.hpp"
#include "baleen/data/splits.hpp"
#include "baleen/metrics/evaluation.hpp"

namespace baleen {

inline constexpr std::array<std::string_view, 10> kComparedMetrics{
    "gini",      "auc",    "rmse",        "mae",    "total_ratio",
    "precision", "recall", "specificity", "g_mean", "f_score"};

/// The bounds are missing where the metric is undefined in more than half of the resamples.
struct Estimate {
  Metric value;
  Metric low{};
  Metric high{};
};

/// One model's, in the order of kComparedMetrics.
struct Estimates {
  std::array<Estimate, kComparedMetrics.size()> own;
  /// This model's less the first's.
  std::array<Estimate, kComparedMetrics.size()> difference;
};

struct BootstrapOptions {
  int resamples = 1000;
  double coverage = 0.95;
  std::uint64_t seed = 0;
};

namespace detail {

/// How often each row is in a resample.
using Draws = std::vector<std::uint8_t>;
using Measures = std::array<Metric, kComparedMetrics.size()>;

/// Rows sorted once by a score, so that ranking a resample is one pass.
class Ladder {
 public:
  Ladder(Values labels, const Ranked& scores) {
    scores.for_each_tie([&](std::span<const Row> tied, std::size_t /*above*/) {
      for (const Row row : tied) rungs_.push_back({labels[row], row, row == tied.back()});
    });
  }

  /// The sum over the draws of change(label) times the centred rank.
  template <class Change>
  double lead(const Draws& draws, double count, const Change& change) const {
    double sum = 0, above = 0, tied = 0, tied_value = 0;
    for (const Rung& rung : rungs_) {
      tied += draws[rung.row];
      tied_value += draws[rung.row] * change(rung.label);
      if (!rung.ends_tie) continue;
      sum += tied_value * ((count - tied) / 2 - above);
      above += tied;
      tied = tied_value = 0;
    }
    return sum;
  }

 private:
  struct Rung {
    double label;
    Row row;
    bool ends_tie;
  };

  std::vector<Rung> rungs_;
};

class Contestant {
 public:
  Contestant(Values labels, const Scores& scores)
      : labels_(labels),
        scores_(scores),
        by_ltv_(labels, checked(labels, scores.ltv)),
        by_pay_(labels, checked(labels, scores.pay.empty() ? scores.ltv : scores.pay)) {
    if (!scores.decisions().empty()) checked(labels, scores.decisions());
  }

  /// `best_lead` is that of the labels' own order.
  Measures measure(const Draws& draws, double count, double best_lead) const {
    const Values decisions = scores_.decisions();
    ErrorSums sums;
    Confusion classes;
    double payers = 0;
    for (std::size_t row = 0; row < draws.size(); ++row) {
      sums.add(labels_[row], scores_.ltv[row], draws[row]);
      payers += labels_[row] > 0 ? draws[row] : 0;
      if (!decisions.empty()) classes.add(labels_[row] > 0, decisions[row] > 0.5, draws[row]);
    }
    const Metric pay_lead =
        ratio(by_pay_.lead(draws, count, [](double label) { return label > 0 ? 1.0 : 0.0; }),
              payers * (count - payers));
    return {ratio(by_ltv_.lead(draws, count, std::identity()), best_lead),
            pay_lead ? 0.5 + *pay_lead : pay_lead,
            sums.rmse(),
            sums.mae(),
            ratio(sums.predicted, sums.actual),
            classes.precision(),
            classes.recall(),
            classes.specificity(),
            classes.g_mean(),
            classes.f_score()};
  }

 private:
  static Values checked(Values labels, Values scores) {
    check_pairs(labels, scores, "bootstrap");
    return scores;
  }

  Values labels_;
  Scores scores_;
  Ladder by_ltv_;
  Ladder by_pay_;
};

/// measure(0) is of the data itself, and measure(1) ... of the resamples.
template <class Measure>
Estimate percentiles(const BootstrapOptions& options, const Measure& measure) {
  std::vector<double> values;
  for (int i = 1; i <= options.resamples; ++i) {
    if (const Metric value = measure(i)) values.push_back(*value);
  }
  if (!measure(0) || std::cmp_less(2 * values.size(), options.resamples)) return {measure(0)};
  std::ranges::sort(values);
  const auto outside =
      static_cast<std::size_t>((1 - options.coverage) / 2 * static_cast<double>(values.size()));
  return {measure(0), values[outside], values[values.size() - 1 - outside]};
}

}  // namespace detail

/// Whole groups of rows are resampled. The intervals show the luck of the sample of users for these
/// fixed scores, and not how much training itself varies.
inline std::vector<Estimates> paired_bootstrap(Values labels, const std::vector<Scores>& models,
                                               const Grouping& groups,
                                               const BootstrapOptions& options, ThreadPool& pool) {
  require(options.resamples >= 20 && options.resamples <= 100000,
          "resamples must be from 20 to 100000, not ", options.resamples);
  require(options.coverage > 0 && options.coverage < 1,
          "the coverage must lie between 0 and 1, not ", options.coverage);
  require(groups.of_row.size() == labels.size(), "bootstrap: ", labels.size(),
          " labels but groups for ", groups.of_row.size(), " rows");
  std::vector<detail::Contestant> contestants;
  contestants.reserve(models.size());
  for (const Scores& scores : models) contestants.emplace_back(labels, scores);
  const detail::Ladder by_label(labels, labels);
  std::vector<std::vector<detail::Measures>> measures(options.resamples + 1);
  pool.run(options.resamples + 1, [&](int index, int /*thread*/) {
    detail::Draws of_group(groups.count, index == 0 ? 1 : 0);
    Random random(options.seed, index);
    for (Row i = 0; index > 0 && i < groups.count; ++i) ++of_group[random.below(groups.count)];
    const detail::Draws draws = picked<std::uint8_t>(of_group, groups.of_row);
    const auto count =
        static_cast<double>(std::accumulate(draws.begin(), draws.end(), std::size_t{0}));
    const double best_lead = by_label.lead(draws, count, std::identity());
    for (const detail::Contestant& each : contestants)
      measures[index].push_back(each.measure(draws, count, best_lead));
  });
  std::vector<Estimates> result(models.size());
  for (std::size_t model = 0; model < models.size(); ++model) {
    for (std::size_t k = 0; k < kComparedMetrics.size(); ++k) {
      result[model].own[k] =
          detail::percentiles(options, [&](int i) { return measures[i][model][k]; });
      result[model].difference[k] = detail::percentiles(options, [&](int i) {
        const Metric own = measures[i][model][k], first = measures[i][0][k];
        return own && first ? Metric(*own - *first) : Metric();
      });
    }
  }
  return result;
}

}  // namespace baleen
