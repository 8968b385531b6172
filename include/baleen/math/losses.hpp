#pragma once

// Losses of one row. Probabilities arrive as logits or logarithms, which stay exact near 0 and 1.

#include "baleen/math/activations.hpp"

namespace baleen::math {

template <class T>
T squared_error(const T& prediction, const T& target) {
  return square(prediction - target);
}

template <class T>
T binary_cross_entropy(const T& logit, const T& target) {
  return softplus(logit) - target * logit;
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
