#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "baleen/math/update.hpp"
#include "baleen/tensor/operators/leaves.hpp"

namespace baleen {

/// Adam unless changed; `sgd`, `adam` and `adamw` give the usual settings.
struct Optimizer {
  double rate = 1e-3;
  /// Decoupled, as in AdamW. It shrinks matrices and tables, not biases or gains.
  double weight_decay = 0;
  /// The largest norm of the whole gradient; 0 for no clipping.
  double clip_norm = 0;
  /// False for SGD, whose momentum is `beta1`.
  bool adaptive = true;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;

  void check() const {
    require(rate > 0 && std::isfinite(rate), "the learning rate must be positive, not ", rate);
    require(weight_decay >= 0 && weight_decay * rate < 1,
            "weight decay must be at least 0 and below 1 / rate, not ", weight_decay);
    require(clip_norm >= 0, "the clipping norm must be at least 0, not ", clip_norm);
    require(beta1 >= 0 && beta1 < 1 && beta2 > 0 && beta2 < 1, "betas must lie between 0 and 1");
    require(!adaptive || (beta1 * beta1 < beta2 && epsilon > 0),
            "Adam needs beta1^2 < beta2 and a positive epsilon");
  }

  /// The constants of step number `step`, counted from 1.
  math::UpdateRule rule(std::uint32_t step, double rate_factor) const {
    const double now = rate * rate_factor;
    const double mean_bias = adaptive ? 1 - std::pow(beta1, step) : 1;
    const double root_variance_bias = adaptive ? std::sqrt(1 - std::pow(beta2, step)) : 1;
    return {.adaptive = adaptive,
            .rate = static_cast<float>(now * root_variance_bias / mean_bias),
            .beta1 = static_cast<float>(beta1),
            .beta2 = static_cast<float>(beta2),
            .epsilon = static_cast<float>(epsilon * root_variance_bias),
            .decay = static_cast<float>(now * weight_decay),
            .gradient_scale = 1};
  }

  /// What a pause of each common length does to an embedding row.
  std::vector<math::Lag> lags() const {
    std::vector<math::Lag> table(4096);
    const math::UpdateRule any_step = rule(1, 1);
    for (std::size_t pause = 0; pause < table.size(); ++pause)
      table[pause] = math::lag_of(any_step, static_cast<int>(pause));
    return table;
  }
};

inline void require_trainable(const Tensor& loss, int batch_size, const Optimizer& optimizer) {
  optimizer.check();
  require(batch_size > 0, "the batch size must be positive, not ", batch_size);
  require(!parameters_of({loss}).empty(), "the loss depends on no parameter");
}

inline void require_finite_loss(float loss, std::uint32_t step) {
  require(std::isfinite(loss), "the loss is ", loss, " at step ", step,
          ": lower the learning rate, or check the loss for a logarithm or division of zero");
}

inline Optimizer sgd(double rate, double momentum = 0) {
  return {.rate = rate, .adaptive = false, .beta1 = momentum};
}

inline Optimizer adam(double rate = 1e-3) { return {.rate = rate}; }

inline Optimizer adamw(double rate = 1e-3, double weight_decay = 0.01) {
  return {.rate = rate, .weight_decay = weight_decay};
}

}  // namespace baleen
