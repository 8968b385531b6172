#pragma once

// AgentLTV's ApplyPolicy, which makes one amount of a network's mean, low quantile and chance of a
// negative label.

#include <algorithm>

#include <cmath>
#include <vector>

namespace baleen {

struct OutputPolicy {
  /// The 0.1% and 99.9% quantiles of the training labels.
  double lowest = 0;
  double highest = 0;
  /// The paper's settings are for a chance that was learned with the two classes weighted equally.
  /// This turns true odds into those.
  double odds_factor = 1;
  double quantile_share = 0;
  bool takes_minimum = false;
  double risk_discount = 0;
  /// Above this chance, the amount is at most 0.
  double risk_limit = 1;
  /// Smaller amounts become 0.
  double smallest_size = 0;

  double operator()(double mean, double quantile, double negative_probability) const {
    const double low = std::clamp(quantile, lowest, highest);
    const double risk =
        odds_factor * negative_probability / (1 + (odds_factor - 1) * negative_probability);
    double amount = std::lerp(std::clamp(mean, lowest, highest), low, quantile_share);
    if (takes_minimum) amount = std::min(amount, low);
    amount -= risk_discount * risk * std::max(amount - low, 0.0);
    if (risk > risk_limit) amount = std::min(amount, 0.0);
    return std::abs(amount) < smallest_size ? 0 : amount;
  }
};

}  // namespace baleen
