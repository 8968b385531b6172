#pragma once

// Each loss is a mean over the batch. For weighted rows, call the formula in baleen::math on
// tensors and take the mean yourself.

#include <ranges>
#include <string_view>
#include <vector>

#include "baleen/math/losses.hpp"
#include "baleen/tensor/operators.hpp"

namespace baleen {
namespace detail {

/// A target that merely broadcasts is nearly always a mistake.
inline Tensor shaped_like(const Tensor& target, const Tensor& prediction, std::string_view loss) {
  require(target.shape().batched() == prediction.shape().batched() &&
              target.shape().size() == prediction.shape().size(),
          loss, ": the prediction is ", prediction.shape(), " but the target is ", target.shape());
  return reshape(target, prediction.shape());
}

}  // namespace detail

inline Tensor squared_error(const Tensor& prediction, const Tensor& target) {
  return mean(
      math::squared_error(prediction, detail::shaped_like(target, prediction, "squared_error")));
}

/// Targets are probabilities, often 0 or 1.
inline Tensor binary_cross_entropy(const Tensor& logits, const Tensor& target) {
  return mean(math::binary_cross_entropy(
      logits, detail::shaped_like(target, logits, "binary_cross_entropy")));
}

/// The last axis holds the classes; each target is a distribution over them.
inline Tensor cross_entropy(const Tensor& logits, const Tensor& target) {
  const Tensor shares = detail::shaped_like(target, logits, "cross_entropy");
  // A masked class has the logit -infinity, and zero times that is NaN.
  return -mean(sum(shares * where(shares, log_softmax(logits), 0), -1));
}

/// KL(target || softmax(logits)) over the last axis.
inline Tensor kl_divergence(const Tensor& logits, const Tensor& target) {
  return mean(
      sum(math::kl_term(log_softmax(logits), detail::shaped_like(target, logits, "kl_divergence")),
          -1));
}

/// The constant 0, 1, ..., count - 1.
inline Tensor ordinals(int count) {
  return constant({count}, std::vector<float>(std::from_range, std::views::iota(0, count)));
}

/// For each row, the binary cross-entropy of whether `rank` is above 0, 1, ...: one logit for each.
inline Tensor ordinal_errors(const Tensor& logits, const Tensor& rank) {
  const Tensor is_above = rank > ordinals(logits.shape()[-1]);
  return sum(math::binary_cross_entropy(logits, is_above), -1, true);
}

inline Tensor ordinal_loss(const Tensor& logits, const Tensor& rank) {
  return mean(ordinal_errors(logits, detail::shaped_like(rank, column(logits, 0), "ordinal_loss")));
}

/// One less Pearson's correlation over the batch; 1 where either side is constant.
inline Tensor pearson_loss(const Tensor& prediction, const Tensor& target) {
  const Tensor y = detail::shaped_like(target, prediction, "pearson_loss");
  const Tensor a = prediction - mean(prediction), b = y - mean(y);
  return 1 - mean(a * b) / sqrt(mean(square(a)) * mean(square(b)) + 1e-12);
}

/// Three raw outputs, read as a zero-inflated log-normal.
struct ZilnOutputs {
  /// Store prices make many payers pay exactly the same. Below this floor the fit would gain
  /// without limit on them, and one payer at another price would cost millions.
  static constexpr double kSmallestSigma = 0.05;

  explicit ZilnOutputs(const Tensor& outputs) {
    require(outputs.shape().rank() > 0 && outputs.shape()[-1] == 3,
            "ziln: expected three outputs on the last axis, not ", outputs.shape());
    logit = column(outputs, 0);
    mu = column(outputs, 1);
    sigma = max(softplus(column(outputs, 2)), kSmallestSigma);
  }

  Tensor logit;
  Tensor mu;
  Tensor sigma;
};

inline Tensor ziln_loss(const Tensor& outputs, const Tensor& y) {
  const auto [logit, mu, sigma] = ZilnOutputs(outputs);
  return mean(math::ziln(logit, mu, sigma, detail::shaped_like(y, logit, "ziln_loss")));
}

/// The expected value, with a payer's mean held to `largest`, such as the largest training label.
inline Tensor ziln_mean(const Tensor& outputs, double largest) {
  require(largest > 0, "ziln_mean: the bound must be positive, not ", largest);
  const auto [logit, mu, sigma] = ZilnOutputs(outputs);
  return math::ziln_mean<Tensor>(sigmoid(logit), mu, sigma, largest);
}

}  // namespace baleen
