#pragma once

#include "baleen/math/activations.hpp"

namespace baleen::math {

/// The focal loss pulls chances towards a half. These are the true log odds at which `logit`
/// minimises it.
template <class T>
T focal_log_odds(const T& logit, const T& focus) {
  const T z = max(min(logit, T(30)), T(-30));
  return (T(1) + focus) * z + log1p(focus * exp(-z) * softplus(z)) -
         log1p(focus * exp(z) * softplus(-z));
}

}  // namespace baleen::math
