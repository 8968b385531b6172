#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "baleen/core/random.hpp"
#include "baleen/metrics/ranks.hpp"

namespace baleen {

struct CohortTotal {
  double mean = 0;
  double low = 0;
  double high = 0;

  /// The central interval of simulated totals.
  static CohortTotal of(double mean, std::vector<double> totals, double coverage) {
    require(coverage > 0 && coverage < 1, "the coverage must lie between 0 and 1, not ", coverage);
    std::ranges::sort(totals);
    const auto outside =
        static_cast<std::size_t>((1 - coverage) / 2 * static_cast<double>(totals.size()));
    return {mean, totals[outside], totals[totals.size() - 1 - outside]};
  }
};

/// How far a cohort's total strays from any model's prediction without a cause of its own. Each
/// user borrows the error of a reference user with a similar score, so the tails are the data's
/// own.
class CohortSpread {
 public:
  /// The reference users must not be ones that the model learned from.
  CohortSpread(Values labels, Values scores) {
    detail::check_pairs(labels, scores, "cohorts");
    require(!labels.empty(), "cohort intervals need reference users");
    for (const double score : scores)
      usual_size_ += std::abs(score) / static_cast<double>(scores.size());

    can_be_negative_ = std::ranges::min(labels) < 0;
    // Bands narrow towards the top, where the money is.
    constexpr std::size_t kFewestUsers = 100;
    Band band;
    Ranked(scores).for_each_tie([&](std::span<const Row> tied, std::size_t above) {
      for (const Row row : tied)
        band.errors.push_back((labels[row] - scores[row]) / size_of(scores[row]));
      band.lowest = scores[tied[0]];
      if (band.errors.size() >= std::max(kFewestUsers, above / 5) ||
          above + tied.size() == labels.size())
        bands_.push_back(std::exchange(band, {}));
    });
  }

  /// Where the model is off on the reference users, the interval lies to that side of the mean.
  CohortTotal total(Values scores, double coverage = 0.8, std::uint64_t seed = 0) const {
    const double mean = std::accumulate(scores.begin(), scores.end(), 0.0);
    std::vector<double> totals(1000, mean);
    Random random(seed);
    for (const double score : scores) {
      const Band& band = *std::partition_point(
          bands_.begin(), bands_.end() - 1, [&](const Band& each) { return each.lowest > score; });
      const double size = size_of(score);
      for (double& total : totals) total += size * band.errors[random.below(band.errors.size())];
    }
    for (double& total : totals) total = can_be_negative_ ? total : std::max(total, 0.0);
    return CohortTotal::of(mean, std::move(totals), coverage);
  }

 private:
  struct Band {
    double lowest = 0;
    std::vector<double> errors;
  };

  /// Errors grow in proportion to a large score, and do not vanish with a small one.
  double size_of(double score) const { return std::abs(score) + usual_size_; }

  double usual_size_ = 1e-12;
  bool can_be_negative_ = false;
  /// From the highest scores down.
  std::vector<Band> bands_;
};

}  // namespace baleen
