#pragma once

#include <numbers>

#include "baleen/math/losses.hpp"
#include "baleen/tensor/operators.hpp"

namespace baleen {

/// A payer's ln y as a mixture of logistic distributions, whose narrow parts can sit on a store's
/// prices. Each tensor is [batch, parts]; the scales lie between 0 and 0.9, for at 1 the mean is
/// infinite.
struct LogisticMixture {
  Tensor logits;
  Tensor locations;
  Tensor scales;

  /// For each row, the negative log-likelihood of the zero-inflated mixture. A negative y counts as
  /// zero.
  Tensor errors(const Tensor& pay_logit, const Tensor& y) const {
    const Tensor log_y = math::payer_log(y);
    const Tensor u = (log_y - locations) / scales;
    const Tensor parts = log_softmax(logits) + log_sigmoid(u) + log_sigmoid(-u) - log(scales);
    const Tensor top = stop_gradient(reduce_max(parts, -1, true));
    const Tensor log_density = top + log(sum(exp(parts - top), -1, true)) - log_y;
    return math::binary_cross_entropy(pay_logit, y > 0) - where(y, log_density, 0);
  }

  /// Each part's mean is exp(location) pi s / sin(pi s).
  Tensor payer_mean() const {
    const Tensor squared = square(std::numbers::pi * scales);
    Tensor sine_over_angle = 1;
    for (int n = 14; n > 0; n -= 2)
      sine_over_angle = 1 - sine_over_angle * squared * (1.0 / (n * (n + 1)));
    return sum(softmax(logits) * exp(locations) / sine_over_angle, -1, true);
  }
};

}  // namespace baleen
