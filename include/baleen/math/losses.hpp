#pragma once

// Losses of one row. Probabilities arrive as logits or logarithms, which stay exact near 0 and 1.

#include "baleen/math/activations.hpp"

namespace baleen::math {

template <class T>
T squared_error(const T& prediction, const T& target) {
  return square(prediction - target);
}

/// Half the squared error up to `delta`, and linear beyond.
template <class T>
T huber(const T& prediction, const T& target, const T& delta) {
  const T error = abs(prediction - target), inner = min(error, delta);
  return inner * (error - T(0.5) * inner);
}

template <class T>
T log_cosh(const T& prediction, const T& target) {
  const T error = abs(prediction - target);
  return error + softplus(T(-2) * error) - T(std::numbers::ln2);
}

template <class T>
T pinball_slope(const T& prediction, const T& target, const T& level) {
  return where(prediction < target, -level, T(1) - level);
}

/// Its minimiser is the quantile at `level`.
template <class T>
T pinball(const T& prediction, const T& target, const T& level) {
  return pinball_slope(prediction, target, level) * (prediction - target);
}

template <class T>
T awmse_weight(const T& prediction, const T& money) {
  const T if_negative = where(prediction > T(0), T(2.5) - T(0.02) * money, T(1));
  const T if_positive = where(prediction < T(0), T(1.5) + T(0.01) * money, T(1));
  return where(money < T(0), if_negative, where(money > T(0), if_positive, T(1)));
}

/// AgentLTV's squared error, weighted up where the sign is wrong. The weight counts as a constant.
/// Its slopes are for money, of which a target of 1 is `unit`.
template <class T>
T awmse(const T& prediction, const T& target, const T& unit) {
  return awmse_weight(prediction, target * unit) * square(prediction - target);
}

/// Half the Tweedie deviance, less the terms without the mean. The power lies between 1 and 2.
template <class T>
T tweedie(const T& log_mean, const T& y, const T& power) {
  const T below = power - T(1), above = T(2) - power;
  return y * exp(-below * log_mean) / below + exp(above * log_mean) / above;
}

template <class T>
T binary_cross_entropy(const T& logit, const T& target) {
  return softplus(logit) - target * logit;
}

/// Binary cross-entropy in which a target of 1 counts `weight` times.
template <class T>
T weighted_cross_entropy(const T& logit, const T& target, const T& weight) {
  return weight * target * softplus(-logit) + (T(1) - target) * softplus(logit);
}

/// Binary cross-entropy times the chance of the wrong class to the power `focus` (Lin et al. 2017).
template <class T>
T focal(const T& logit, const T& target, const T& focus) {
  const T if_one = softplus(-logit), if_zero = softplus(logit);
  return target * exp(-focus * if_zero) * if_one + (T(1) - target) * exp(-focus * if_one) * if_zero;
}

/// One class's part of KL(target || q), with 0 ln 0 = 0.
template <class T>
T kl_term(const T& log_q, const T& target) {
  return target * where(target > T(0), log(where(target > T(0), target, T(1))) - log_q, T(0));
}

/// KL(target || sigmoid(logit)) over two classes.
template <class T>
T binary_kl(const T& logit, const T& target) {
  return kl_term(log_sigmoid(logit), target) + kl_term(log_sigmoid(-logit), T(1) - target);
}

/// KL(target || q) over two classes, where q = sigmoid(a) sigmoid(b) is the chance that two things
/// both happen. 1 - q is taken as (1 - p) + p (1 - g), so nothing cancels.
template <class T>
T joint_kl(const T& a, const T& b, const T& target) {
  const T log_q = log_sigmoid(a) + log_sigmoid(b);
  const T log_not_q = log_add_exp(log_sigmoid(-a), log_sigmoid(a) + log_sigmoid(-b));
  return kl_term(log_q, target) + kl_term(log_not_q, T(1) - target);
}

/// ln y for a payer, 0 for anyone else.
template <class T>
T payer_log(const T& y) {
  return log(where(y > T(0), y, T(1)));
}

/// The negative log-likelihood of the zero-inflated log-normal (Wang, Liu and Miao 2019).
/// A negative y counts as zero.
template <class T>
T ziln(const T& logit, const T& mu, const T& sigma, const T& y) {
  constexpr double kLogRootTwoPi = 0.91893853320467274;
  const T paid = indicator<T>(y > T(0));
  const T log_y = payer_log(y);
  const T amount = log_y + log(sigma) + T(kLogRootTwoPi) + T(0.5) * square((log_y - mu) / sigma);
  // Qualified, or a Tensor would find the loss of that name, which takes the mean over the batch.
  return math::binary_cross_entropy(logit, paid) + paid * amount;
}

/// ZILN with a negative part. The first three are of y < 0 and its size; the next three are of
/// y > 0 among the other rows.
template <class T>
T signed_ziln(const T& negative_logit, const T& negative_mu, const T& negative_sigma,
              const T& logit, const T& mu, const T& sigma, const T& y) {
  return math::ziln(negative_logit, negative_mu, negative_sigma, -y) +
         indicator<T>(y >= T(0)) * math::ziln(logit, mu, sigma, y);
}

/// p exp(mu + sigma^2 / 2), with the payers' mean held to `largest`.
template <class T>
T ziln_mean(const T& p, const T& mu, const T& sigma, const T& largest) {
  return p * exp(min(mu + T(0.5) * square(sigma), log(largest)));
}

/// Half the gamma deviance of a payer's amount, 0 for anyone else. Its minimiser is the payers'
/// mean whatever their distribution, which the log-normal's is not.
template <class T>
T payer_gamma_deviance(const T& log_mean, const T& y) {
  const T gap = where(y > T(0), payer_log(y) - log_mean, T(0));
  return expm1(gap) - gap;
}

/// ExpLTV's soft whale label: 0 for a non-payer and 0.632 at the threshold.
template <class T>
T whale_target(const T& y, const T& threshold) {
  return -expm1(-relu(y) / threshold);
}

}  // namespace baleen::math
