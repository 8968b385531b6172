#pragma once

// Models that no paper has.

#include <array>

#include "baleen/models/program/presets/preset.hpp"

namespace baleen::program {

inline constexpr std::array kOwnPresets{
    Preset{"auto", "The default: ExpLTV blended with two boosted models, signed where labels are",
           R"json({
  "base": "expltv",
  "parts": {
    "tweedie_trees": {
      "base": "boost", "label": "gross", "enough_rows": 1000000,
      "boost": {"rate": 0.1, "feature_share": 0.4, "patience": 20}
    },
    "ziln_trees": {
      "base": "boost-ziln", "label": "gross", "enough_rows": 1000000,
      "boost": {"depth": 4, "rate": 0.1, "feature_share": 0.4, "patience": 20}
    }
  },
  "network": {
    "tree_share": "0.6 * payer_count / (payer_count + 300)",
    "network_gross": "exp(log_sigmoid(pay) + log_mean)",
    "gross": "(1 - tree_share) * network_gross + tree_share * (tweedie_trees + ziln_trees) / 2",

    "negative": "negative_log_odds + head(embedding, head_width)",
    "refund_log_mean": "log(negative_mean) + head(embedding, head_width)",
    "refund_deviance": "mean_weight * gamma_deviance(refund_log_mean, -y)",
    "refund_loss": "choose(negative_count, binary_cross_entropy(negative, y < 0) + refund_deviance, 0)",
    "negative_probability": "choose(negative_count, sigmoid(negative), 0)",

    "loss": "whale_weight * whale_loss + ltv_weight * (ltv_loss + refund_loss)",
    "ltv": "choose(negative_count, gross - negative_probability * exp(refund_log_mean), gross)"
  }
})json"},
    Preset{"signed-ziln", "ZILN with a second log-normal for negative labels; it can score below 0",
           R"json({
  "base": "ziln",
  "network": {
    "negative": "negative_log_odds + head(embedding, head_width)",
    "loss_mu": "log(negative_mean) + head(embedding, head_width)",
    "loss_sigma": "0.5 + softplus(head(embedding, head_width))",
    "loss_log_mean": "log(negative_mean) + head(embedding, head_width)",
    "gain_sigma": "0.05 + sigma_range * sigmoid(1 + head(embedding, head_width))",
    "sigma": null,

    "likelihood": "signed_ziln(negative, loss_mu, loss_sigma, pay, mu, gain_sigma, y)",
    "deviance": "gamma_deviance(log_mean, y) + gamma_deviance(loss_log_mean, -y)",
    "ltv_loss": "likelihood + mean_weight * deviance",
    "negative_probability": "sigmoid(negative)",
    "pay_probability": "sigmoid(pay) * sigmoid(-negative)",
    "ltv": "pay_probability * exp(log_mean) - negative_probability * exp(loss_log_mean)"
  }
})json"},
    Preset{"multi-horizon",
           "One network for several horizons, whose scores never fall as the horizon grows",
           R"json({
  "network": {
    "embedding_width": 8, "hidden": "[4 * data_width, 2 * data_width]", "dropout_rate": 0.1,
    "embedding": "deep(embedding_width, hidden, dropout_rate)",
    "each": "head(embedding, []) + heads(embedding, [], horizon_count)",
    "pay": "gain_log_odds + each()",
    "log_means": "log(gain_means) + each()",
    "losses": "binary_cross_entropy(pay, y_gains > 0) + gamma_deviance(log_means, y_gains)",
    "loss": "sum(completed * losses)",
    "gains": "exp(log_sigmoid(pay) + log_means)",
    "ltv": "sum(gains)"
  },
  "training": {"horizons": true}
})json"},
};

}  // namespace baleen::program
