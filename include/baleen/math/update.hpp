#pragma once

// One step of SGD with momentum, Adam or AdamW (Kingma and Ba 2015; Loshchilov and Hutter 2019).

#include "baleen/math/number.hpp"

namespace baleen::math {

/// The constants of one step. Adam's bias corrections are folded into `rate` and `epsilon`.
struct UpdateRule {
  bool adaptive;
  float rate;
  float beta1;
  float beta2;
  float epsilon;
  /// The share of each weight that weight decay takes.
  float decay;
  /// Below 1 when the gradient is clipped.
  float gradient_scale;
};

/// What some steps with a zero gradient do to the moments, and how far they carry the weight, in
/// units of the last step that it took.
struct Lag {
  float steps;
  float mean_scale;
  float root_scale;
  float travel;
};

template <class T>
struct Weight {
  T value;
  T mean;
  /// The root of Adam's second moment. Kept so, catching up needs no square root.
  T root;
};

template <class T>
BALEEN_FORMULA T direction(const UpdateRule& rule, const Weight<T>& w) {
  return rule.adaptive ? w.mean / (w.root + T(rule.epsilon)) : w.mean;
}

template <class T>
BALEEN_FORMULA void update(const UpdateRule& rule, const T& gradient, Weight<T>& w) {
  const T g = gradient * T(rule.gradient_scale);
  w.mean = T(rule.beta1) * w.mean + T(rule.adaptive ? 1 - rule.beta1 : 1) * g;
  w.root = sqrt(T(rule.beta2) * square(w.root) + T(1 - rule.beta2) * square(g));
  w.value = w.value - T(rule.decay) * w.value - T(rule.rate) * direction(rule, w);
}

BALEEN_FORMULA inline Lag lag_of(UpdateRule rule, int steps) {
  const double ratio = rule.adaptive ? rule.beta1 / std::sqrt(double{rule.beta2}) : rule.beta1;
  return {static_cast<float>(steps), static_cast<float>(std::pow(double{rule.beta1}, 1.0 * steps)),
          static_cast<float>(std::pow(double{rule.beta2}, steps / 2.0)),
          static_cast<float>(ratio * (1 - std::pow(ratio, 1.0 * steps)) / (1 - ratio))};
}

/// Applies at once the steps that an embedding row sat out. Without this, rare rows learn more
/// slowly than under dense Adam, by the square root of their frequency.
template <class T>
BALEEN_FORMULA void catch_up(const UpdateRule& rule, const Lag& lag, Weight<T>& w) {
  w.value = w.value * T(1 / (1 + rule.decay * lag.steps)) -
            T(rule.rate * lag.travel) * direction(rule, w);
  w.mean = T(lag.mean_scale) * w.mean;
  w.root = T(lag.root_scale) * w.root;
}

}  // namespace baleen::math
