#pragma once

// The objectives of boosting. Each has the `loss` of a row's scores, and its `slope` along one of
// them. `setting` is the one number that an objective may need.

#include "baleen/math/losses.hpp"
#include "baleen/math/type_list.hpp"

namespace baleen::math {

template <class T>
struct Slope {
  T gradient;
  /// The second derivative, or a positive stand-in where that is zero or unsteady.
  T curvature;
};

namespace objective {

struct Squared {
  static constexpr int kOutputs = 1;
  template <class T>
  static T loss(const T* score, const T& y, const T& /*setting*/) {
    return T(0.5) * math::squared_error(score[0], y);
  }
  template <class T>
  static Slope<T> slope(int /*output*/, const T* score, const T& y, const T& /*setting*/) {
    return {score[0] - y, T(1)};
  }
};

/// The score is the log odds that y is above 0.
struct Logistic {
  static constexpr int kOutputs = 1;
  template <class T>
  static T loss(const T* score, const T& y, const T& /*setting*/) {
    return math::binary_cross_entropy(score[0], indicator<T>(y > T(0)));
  }
  template <class T>
  static Slope<T> slope(int /*output*/, const T* score, const T& y, const T& /*setting*/) {
    const T p = sigmoid(score[0]);
    return {p - indicator<T>(y > T(0)), p * (T(1) - p)};
  }
};

/// The score is the logarithm of the mean.
struct Poisson {
  static constexpr int kOutputs = 1;
  template <class T>
  static T loss(const T* score, const T& y, const T& /*setting*/) {
    return exp(score[0]) - y * score[0];
  }
  template <class T>
  static Slope<T> slope(int /*output*/, const T* score, const T& y, const T& /*setting*/) {
    const T mean = exp(score[0]);
    return {mean - y, mean};
  }
};

/// The score is the logarithm of the mean; the power lies between 1 and 2.
struct Tweedie {
  static constexpr int kOutputs = 1;
  template <class T>
  static T loss(const T* score, const T& y, const T& power) {
    return math::tweedie(score[0], y, power);
  }
  template <class T>
  static Slope<T> slope(int /*output*/, const T* score, const T& y, const T& power) {
    const T below = power - T(1), above = T(2) - power;
    const T up = y * exp(-below * score[0]), down = exp(above * score[0]);
    return {down - up, below * up + above * down};
  }
};

struct Quantile {
  static constexpr int kOutputs = 1;
  template <class T>
  static T loss(const T* score, const T& y, const T& level) {
    return math::pinball(score[0], y, level);
  }
  template <class T>
  static Slope<T> slope(int /*output*/, const T* score, const T& y, const T& level) {
    return {pinball_slope(score[0], y, level), T(1)};
  }
};

struct Awmse {
  static constexpr int kOutputs = 1;
  template <class T>
  static T loss(const T* score, const T& y, const T& unit) {
    return math::awmse(score[0], y, unit);
  }
  template <class T>
  static Slope<T> slope(int /*output*/, const T* score, const T& y, const T& unit) {
    const T twice = T(2) * awmse_weight(score[0], y * unit);
    return {twice * (score[0] - y), twice};
  }
};

/// The scores are the log odds of paying, mu, and the logarithm of what sigma has above its floor.
/// The last two take the expected curvature, and learn only from payers.
struct Ziln {
  static constexpr int kOutputs = 3;
  /// Without it, one price for every payer would drive sigma to 0.
  static constexpr double kLeastSigma = 0.05;

  template <class T>
  static T sigma(const T& score) {
    return T(kLeastSigma) + exp(score);
  }
  template <class T>
  static T loss(const T* score, const T& y, const T& /*setting*/) {
    return math::ziln(score[0], score[1], sigma(score[2]), y);
  }
  template <class T>
  static Slope<T> slope(int output, const T* score, const T& y, const T& setting) {
    if (output == 0) return Logistic::slope(0, score, y, setting);
    const T paid = indicator<T>(y > T(0));
    const T deviation = sigma(score[2]);
    const T z = (score[1] - payer_log(y)) / deviation;
    if (output == 1) return {paid * z / deviation, paid / square(deviation)};
    const T free = paid * (T(1) - T(kLeastSigma) / deviation);
    return {free * (T(1) - square(z)), T(2) * square(free)};
  }
};

}  // namespace objective

/// In the order of baleen::Loss.
using Objectives =
    TypeList<objective::Squared, objective::Logistic, objective::Poisson, objective::Tweedie,
             objective::Quantile, objective::Awmse, objective::Ziln>;

}  // namespace baleen::math
