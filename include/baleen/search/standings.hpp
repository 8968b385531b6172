#pragma once

// Scores, the Pareto front and rewards. The front moves with each new trial, so all of this is
// computed afresh from the stored metrics.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <vector>

#include "baleen/search/trial.hpp"

namespace baleen::search {

struct RewardOptions {
  Measures weights{.gini = 0.35, .spearman = 0.25, .rmse = 0.2, .error_rate = 0.2};
  double front_bonus = 0.1;
  double crowding_bonus = 0.05;
  /// A candidate cannot win if its validation total is off by more than this share and by more than
  /// two standard errors.
  double total_tolerance = 0.1;

  void check() const {
    const Measures::Merits each = weights.values();
    require(std::ranges::all_of(each, [](double w) { return w >= 0 && std::isfinite(w); }) &&
                std::ranges::max(each) > 0,
            "the metrics' weights must be at least 0, and one must be more");
    require(total_tolerance >= 0, "the total's tolerance must be at least 0, not ",
            total_tolerance);
  }
};

/// Puts each metric on the scale where the worst root has 0 and the best 1. Nothing is clipped.
class Scale {
 public:
  Scale() = default;

  Scale(const Trials& trials, const Measures& weights) : weights_(weights.values()) {
    std::vector<Measures::Merits> roots;
    for (const Trial& trial : trials) {
      if (trial.stage == Stage::kRoot && trial.is_scored())
        roots.push_back(trial.outcome.measures.merits());
    }
    for (std::size_t k = 0; k < weights_.size() && !roots.empty(); ++k) {
      const auto [low, high] = std::ranges::minmax(roots, {}, [k](const auto& m) { return m[k]; });
      lowest_[k] = low[k];
      // Roots that nearly tie would blow up the noise of that metric.
      ranges_[k] = std::max({high[k] - low[k], 0.01 * std::abs(high[k]), 1e-12});
    }
  }

  double score(const Measures& measures) const {
    double sum = 0;
    for (std::size_t k = 0; k < weights_.size(); ++k)
      sum += weights_[k] * (measures.merits()[k] - lowest_[k]) / ranges_[k];
    return sum / std::accumulate(weights_.begin(), weights_.end(), 0.0);
  }

 private:
  Measures::Merits weights_{};
  Measures::Merits lowest_{};
  Measures::Merits ranges_{1, 1, 1, 1};
};

struct Standing {
  double score = 0;
  bool may_win = false;
  bool is_on_front = false;
  double crowding = 0;
  double reward = 0;
};

class Standings {
 public:
  Standings(const Trials& trials, const RewardOptions& options)
      : scale_(trials, options.weights), all_(trials.size()) {
    for (int id = 0; id < std::ssize(trials); ++id) {
      if (!trials[id].is_scored()) continue;
      const Outcome& outcome = trials[id].outcome;
      all_[id] = {scale_.score(outcome.measures),
                  std::abs(outcome.total_error) <=
                      std::max(options.total_tolerance, 2 * outcome.total_noise)};
      ranking_.push_back(id);
    }
    std::ranges::sort(ranking_, [this](int a, int b) { return is_ahead(a, b); });
    find_front(trials);
    measure_crowding(trials);
    for (const int id : ranking_) {
      Standing& own = *all_[id];
      // Predicting too little is an easy way to a low error rate, so it must not draw the search.
      own.reward = own.score + (own.is_on_front ? options.front_bonus : 0) +
                   options.crowding_bonus * own.crowding - (own.may_win ? 0 : 1);
    }
  }

  /// Nothing for a trial without a score.
  const std::optional<Standing>& operator[](int id) const { return all_[id]; }
  const Scale& scale() const { return scale_; }

  /// The scored trials by their own score, those that may win first.
  const std::vector<int>& ranking() const { return ranking_; }
  /// Those that may win and that no other such trial beats in every metric, as they are ranked.
  const std::vector<int>& front() const { return front_; }

  /// Of two scored trials; the earlier one wins a tie.
  bool is_ahead(int a, int b) const {
    if (all_[a]->may_win != all_[b]->may_win) return all_[a]->may_win;
    return all_[a]->score != all_[b]->score ? all_[a]->score > all_[b]->score : a < b;
  }

 private:
  void find_front(const Trials& trials) {
    for (const int id : ranking_) {
      const Measures::Merits own = trials[id].outcome.measures.merits();
      const auto dominates = [&](int other) {
        const Measures::Merits theirs = trials[other].outcome.measures.merits();
        return all_[other]->may_win && (theirs != own || other < id) &&
               std::ranges::equal(theirs, own, std::greater_equal());
      };
      all_[id]->is_on_front = all_[id]->may_win && std::ranges::none_of(ranking_, dominates);
      if (all_[id]->is_on_front) front_.push_back(id);
    }
  }

  /// As in NSGA-II, but the mean over the metrics, and 1 for an end of the front.
  void measure_crowding(const Trials& trials) {
    constexpr std::size_t kMetrics = Measures::Merits().size();
    std::vector<int> order = front_;
    for (std::size_t k = 0; k < kMetrics; ++k) {
      const auto merit = [&](int id) { return trials[id].outcome.measures.merits()[k]; };
      std::ranges::sort(order, {}, [&](int id) { return std::pair(merit(id), id); });
      for (std::size_t i = 0; i < order.size(); ++i) {
        const double range = merit(order.back()) - merit(order.front());
        const bool is_end = i == 0 || i + 1 == order.size();
        const double gap = is_end      ? 1
                           : range > 0 ? (merit(order[i + 1]) - merit(order[i - 1])) / range
                                       : 0;
        all_[order[i]]->crowding += gap / kMetrics;
      }
    }
  }

  Scale scale_;
  std::vector<std::optional<Standing>> all_;
  std::vector<int> ranking_;
  std::vector<int> front_;
};

}  // namespace baleen::search
