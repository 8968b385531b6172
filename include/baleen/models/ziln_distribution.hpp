#pragma once

// What a zero-inflated log-normal says beyond its mean: a user's quantiles and a cohort's total.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>
#include <vector>

#include "baleen/core/random.hpp"
#include "baleen/metrics/cohorts.hpp"

namespace baleen {

/// The inverse of the standard normal distribution function, by Newton's method on the logarithm of
/// the tail, which is concave, so the steps converge from any start.
inline double normal_quantile(double probability) {
  const double log_tail = std::log(std::min(probability, 1 - probability));
  double z = std::sqrt(-2 * (log_tail + std::numbers::ln2));
  for (double step = 1; std::abs(step) > 1e-7; z += step) {
    const double tail = std::erfc(z / std::numbers::sqrt2) / 2;
    const double density = std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
    step = (std::log(tail) - log_tail) * tail / density;
  }
  return probability < 0.5 ? -z : z;
}

/// Zero with probability 1 - p; otherwise the logarithm is normal with mean mu and deviation sigma.
struct Ziln {
  double p = 0;
  double mu = 0;
  double sigma = 1;

  /// A model's distribution takes its calibrated, bounded mean, so that the two never disagree.
  static Ziln with_mean(double mean, double p, double sigma) {
    return mean > 0 && p > 0 ? Ziln{p, std::log(mean / p) - sigma * sigma / 2, sigma} : Ziln{};
  }

  double mean() const { return p * std::exp(mu + sigma * sigma / 2); }

  double quantile(double level) const {
    require(level > 0 && level < 1, "a quantile's level must lie between 0 and 1, not ", level);
    const double among_payers = 1 - (1 - level) / p;
    return among_payers <= 0 ? 0 : std::exp(mu + sigma * normal_quantile(among_payers));
  }

  double draw(Random& random) const {
    return random.uniform() < p ? std::exp(mu + sigma * random.normal()) : 0;
  }
};

/// The expected total of independent users, and the central interval that holds their actual total
/// with probability `coverage`, from 2,000 simulated totals. It leaves out the model's own error.
inline CohortTotal cohort_total(std::span<const Ziln> users, double coverage = 0.8,
                                std::uint64_t seed = 0) {
  std::vector<double> totals(2000);
  Random random(seed);
  double mean = 0;
  for (const Ziln& user : users) {
    mean += user.mean();
    for (double& total : totals) total += user.draw(random);
  }
  return CohortTotal::of(mean, std::move(totals), coverage);
}

}  // namespace baleen
