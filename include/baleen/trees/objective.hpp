#pragma once

// Boosting's view of the labels: where the scores start, their slopes, and the held-out loss.

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "baleen/data/sample.hpp"
#include "baleen/trees/grow/fixed_point.hpp"
#include "baleen/trees/tree_sum.hpp"

namespace baleen {

/// math/objectives.hpp has their formulas.
enum class Loss { kSquared, kLogistic, kPoisson, kTweedie, kQuantile, kAwmse, kZiln };

/// An objective of your own, on one score and the label as it is. Several threads call it at once.
struct CustomLoss {
  /// The curvature must not be negative.
  std::function<math::Slope<double>(double score, double label)> slope{};
  /// Needed only with validation rows.
  std::function<double(double score, double label)> loss{};
  Link link = Link::kIdentity;
  double start = 0;
};

namespace trees {

/// The lowest of the values that have at least the share `level` of the weight at or below them.
inline double weighted_quantile(std::vector<Share> items, double level) {
  const auto weight_of = [](auto first, auto end) {
    return std::accumulate(first, end, 0.0,
                           [](double sum, const Share& s) { return sum + s.weight; });
  };
  double wanted = level * weight_of(items.begin(), items.end());
  auto first = items.begin();
  for (auto end = items.end(); end - first > 1;) {
    const auto middle = first + (end - first) / 2;
    std::ranges::nth_element(first, middle, end, {}, &Share::value);
    const double below = weight_of(first, middle);
    below >= wanted ? end = middle : (wanted -= below, first = middle);
  }
  return first->value;
}

/// Rows are numbered as in Bins: the sample's own, then its validation rows.
class Objective {
 public:
  /// `setting` is the Tweedie power or the quantile's level.
  Objective(const Sample& sample, std::span<const Row> rows, Loss loss, double setting,
            CustomLoss custom)
      : pool_(sample.pool),
        cluster_(sample.cluster()),
        own_(sample.rows.size()),
        rows_(rows.size()),
        loss_(loss),
        setting_(setting),
        custom_(std::move(custom)) {
    custom_.slope ? start_custom() : start(sample, rows);
    const std::size_t padded = rows_ + cpu::kObjectivePadding;
    for (Floats* each : {&labels_, &weights_, &gradients_, &curvatures_}) each->resize(padded);
    for (const double base : form.base) scores_.emplace_back(padded, static_cast<float>(base));
    // With a mean weight of 1, the penalty on a leaf counts in rows.
    const double mean_weight = sample.labels.mean_weight(sample.rows);
    for (std::size_t i = 0; i < rows_; ++i) {
      labels_[i] = static_cast<float>(sample.labels.values[rows[i]] / form.unit);
      weights_[i] = static_cast<float>(sample.labels.weight(rows[i]) / mean_weight);
    }
    if (custom_.slope) exact_labels_ = picked<double>(sample.labels.values, rows);
    require(!custom_.slope || custom_.loss || rows_ == own_,
            "validation rows need the custom loss itself, not only its slope");
  }

  /// Has the base, link, unit and bound of the model.
  TreeSum form;

  bool is_quantile() const { return !custom_.slope && loss_ == Loss::kQuantile; }
  bool learns_from(int output, Row row) const { return output == 0 || labels_[row] > 0; }

  void write_slopes(int output, FixedPoint& sums) {
    pool_.run_blocks(own_, kBlock, [&](std::size_t first, std::size_t end, int /*thread*/) {
      if (!custom_.slope)
        return kernel().slopes(job(first, end), output, &gradients_[first], &curvatures_[first]);
      for (std::size_t row = first; row < end; ++row) {
        const math::Slope<double> slope = custom_.slope(scores_[0][row], exact_labels_[row]);
        require(slope.curvature >= 0, "the custom loss gave the curvature ", slope.curvature,
                ", but it must be at least 0");
        gradients_[row] = static_cast<float>(weights_[row] * slope.gradient);
        curvatures_[row] = static_cast<float>(weights_[row] * slope.curvature);
      }
    });
    sums.set(own_, pool_,
             [gradients = gradients_.data(), curvatures = curvatures_.data()](std::size_t row) {
               return Share{-gradients[row], curvatures[row]};
             });
  }

  /// The pinball loss has no curvature, so a leaf takes the quantile of what its rows still lack.
  double residual_quantile(std::span<const Row> rows) const {
    std::vector<Share> residuals;
    residuals.reserve(rows.size());
    for (const Row row : rows) residuals.push_back({labels_[row] - scores_[0][row], weights_[row]});
    return weighted_quantile(cluster_.sample(std::move(residuals)), setting_);
  }

  void add(int output, std::span<const Row> rows, float step) {
    float* scores = scores_[output].data();
    for (const Row row : rows) scores[row] += step;
  }

  double validation_loss() {
    std::vector<Share> parts((rows_ - own_) / kBlock + 1);
    pool_.run_blocks(
        rows_ - own_, kBlock, [&](std::size_t start, std::size_t stop, int /*thread*/) {
          const std::size_t first = own_ + start, end = own_ + stop;
          if (!custom_.slope) kernel().losses(job(first, end), &gradients_[first]);
          Share part{};
          for (std::size_t row = first; row < end; ++row) {
            part.value += custom_.slope
                              ? weights_[row] * custom_.loss(scores_[0][row], exact_labels_[row])
                              : gradients_[row];
            part.weight += weights_[row];
          }
          parts[start / kBlock] = part;
        });
    Share total{};
    for (const Share& part : parts) total = {total.value + part.value, total.weight + part.weight};
    total = {cluster_.sum(total.value), cluster_.sum(total.weight)};
    return total.value / total.weight;
  }

 private:
  static constexpr std::size_t kBlock = 8192;

  void start_custom() {
    require(custom_.link != Link::kZiln,
            "a custom loss has one score, so its link cannot be kZiln");
    form = {.base = {custom_.start}, .link = custom_.link};
  }

  /// The best constant, in units of the labels' size.
  void start(const Sample& sample, std::span<const Row> rows) {
    const Labels& labels = sample.labels;
    const double unit = labels.unit(sample.rows);
    const double mean = labels.mean(sample.rows) / unit;
    form = {.base = {mean}, .unit = unit};
    if (loss_ == Loss::kZiln) {
      start_ziln(sample);
    } else if (loss_ == Loss::kLogistic) {
      const double pay = labels.classes(sample.rows).mean(sample.rows);
      form = {.base = {std::log(pay / (1 - pay))}, .link = Link::kLogistic};
    } else if (loss_ == Loss::kPoisson || loss_ == Loss::kTweedie) {
      labels.require_counts(sample.rows);
      if (cluster_.any(rows.size() > own_)) labels.require_counts(rows);
      form = {.base = {std::log(mean)}, .link = Link::kExp, .unit = unit};
    } else if (loss_ == Loss::kQuantile) {
      std::vector<Share> all;
      for (const Row row : sample.rows)
        all.push_back({labels.values[row] / unit, labels.weight(row)});
      form.base = {weighted_quantile(cluster_.sample(std::move(all)), setting_)};
    } else if (loss_ == Loss::kAwmse) {
      setting_ = unit;
    }
  }

  void start_ziln(const Sample& sample) {
    require(sample.labels.exposures.empty(), "the ziln loss takes no exposure");
    const double pay = sample.labels.mean(sample.rows, [](double y) { return y > 0 ? 1 : 0; });
    require(pay > 0, "there are no payers to learn from: the target '", sample.labels.name,
            "' is never above 0");
    // Where all pay, the odds stay finite.
    const double others = std::max(1 - pay, 0.5 / static_cast<double>(cluster_.count(own_)));
    const auto among_payers = [&](const auto& change) {
      return sample.labels.mean(sample.rows, [&](double y) { return y > 0 ? change(y) : 0; }) / pay;
    };
    const double log_mean = among_payers([](double y) { return std::log(y); });
    const double deviation =
        std::sqrt(among_payers([&](double y) { return math::square(std::log(y) - log_mean); }));
    constexpr double kLeast = math::objective::Ziln::kLeastSigma;
    form = {.base = {std::log(pay / others), 0, std::log(std::max(deviation - kLeast, kLeast))},
            .link = Link::kZiln,
            .unit = std::exp(log_mean)};
    form.largest = sample.labels.range(sample.rows).second / form.unit;
  }

  const cpu::LearnerKernels::Objective& kernel() const {
    return cpu::learner_kernels().objectives[static_cast<int>(loss_)];
  }

  cpu::ObjectiveJob job(std::size_t first, std::size_t end) const {
    cpu::ObjectiveJob result{{},
                             &labels_[first],
                             &weights_[first],
                             static_cast<int>(end - first),
                             static_cast<float>(setting_)};
    for (std::size_t k = 0; k < scores_.size(); ++k) result.scores[k] = &scores_[k][first];
    return result;
  }

  ThreadPool& pool_;
  const Cluster& cluster_;
  std::size_t own_;
  std::size_t rows_;
  Loss loss_;
  double setting_;
  CustomLoss custom_;
  std::vector<double> exact_labels_;
  Floats labels_;
  Floats weights_;
  std::vector<Floats> scores_;
  /// For validation rows, the first holds their losses.
  Floats gradients_;
  Floats curvatures_;
};

}  // namespace trees
}  // namespace baleen
