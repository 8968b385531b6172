#pragma once

#include <algorithm>
#include <cmath>

#include "baleen/math/activations.hpp"

namespace baleen {

/// The log odds of a vote or a probability, kept finite.
inline double log_odds(double chance) {
  const double held = std::clamp(chance, 1e-4, 1 - 1e-4);
  return std::log(held / (1 - held));
}

/// Turns a classifier's score into the chance of paying (Platt 1999).
struct PlattScale {
  double slope = 1;
  double intercept = 0;

  double operator()(double score) const { return math::sigmoid(slope * score + intercept); }
};

}  // namespace baleen
