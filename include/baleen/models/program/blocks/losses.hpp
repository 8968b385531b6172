#pragma once

// Losses, and the distributions whose parameters they fit.

#include "baleen/math/focal_odds.hpp"
#include "baleen/models/program/blocks/call.hpp"
#include "baleen/nn/label_buckets.hpp"
#include "baleen/nn/logistic_mixture.hpp"

namespace baleen::program {

inline Tensor payer_log_normal(const Tensor& mu, const Tensor& sigma, const Tensor& y) {
  return math::ziln<Tensor>(0, mu, sigma, y) - std::numbers::ln2;
}

/// The payers' ln y at the middles of `count` equal groups.
inline Tensor payer_log_quantiles(const Call& call) {
  const std::span<const double> paid = call.inputs.nonzero_labels.last(call.inputs.labels.payers);
  std::vector<float> logs(call.count(0));
  for (std::size_t i = 0; i < logs.size(); ++i)
    logs[i] = static_cast<float>(std::log(paid[(2 * i + 1) * paid.size() / (2 * logs.size())]));
  return constant({call.count(0)}, logs);
}

inline LabelBuckets buckets(const Call& call) {
  return {call.inputs.nonzero_labels, call.inputs.labels.rows};
}

inline Blocks loss_blocks() {
  return {
      // Of one row.
      {"huber", formula(math::huber<Tensor>)},
      {"log_cosh", formula(math::log_cosh<Tensor>)},
      {"pinball", formula(math::pinball<Tensor>)},
      {"awmse",
       {2, [](const Call& c) { return math::awmse<Tensor>(c[0], c[1], c.inputs.labels.unit); }}},
      {"tweedie", {3, [](const Call& c) { return math::tweedie(c[0], relu(c[1]), c[2]); }}},
      {"gamma_deviance", formula(math::payer_gamma_deviance<Tensor>)},
      {"log_normal", formula(payer_log_normal)},
      {"ziln", formula(math::ziln<Tensor>)},
      {"signed_ziln", formula(math::signed_ziln<Tensor>)},
      {"binary_cross_entropy", formula(math::binary_cross_entropy<Tensor>)},
      {"weighted_cross_entropy", formula(math::weighted_cross_entropy<Tensor>)},
      {"focal", formula(math::focal<Tensor>)},
      {"focal_log_odds", formula(math::focal_log_odds<Tensor>)},
      {"ordinal", formula(ordinal_errors)},
      {"kl",
       {2, [](const Call& c) { return sum(math::kl_term(log_softmax(c[0]), c[1]), -1, true); }}},
      {"binary_kl", formula(math::binary_kl<Tensor>)},
      {"joint_kl", formula(math::joint_kl<Tensor>)},
      {"whale_target", formula(math::whale_target<Tensor>)},

      // Of a batch.
      {"pearson_loss", formula(pearson_loss)},
      {"load_imbalance", formula(load_imbalance)},

      {"payer_log_quantiles", {1, payer_log_quantiles}},
      {"mixture_loss",
       {5, [](const Call& c) { return LogisticMixture{c[1], c[2], c[3]}.errors(c[0], c[4]); }}},
      {"mixture_mean",
       {3, [](const Call& c) { return LogisticMixture{c[0], c[1], c[2]}.payer_mean(); }}},

      {"bucket_heads",
       {1,
        [](const Call& c) { return Linear(c[0].shape()[-1], LabelBuckets::kOutputs, 0.1)(c[0]); }}},
      {"bucket_loss", {2, [](const Call& c) { return buckets(c).errors(c[0], c[1]); }}},
      {"bucket_pay", {1, [](const Call& c) { return buckets(c).pay_probability(c[0]); }}},
      {"bucket_negative", {1, [](const Call& c) { return buckets(c).negative_probability(c[0]); }}},
      {"bucket_mean", {1, [](const Call& c) { return buckets(c).mean(c[0]); }}},
      {"bucket_likeliest", {1, [](const Call& c) { return buckets(c).likeliest(c[0]); }}},
  };
}

}  // namespace baleen::program
