#pragma once

// ZILN, and ExpLTV with its encoders and ablations. The expected value comes from a head of its
// own, fitted by gamma deviance. The log-normal's mean, which the papers use, is off by a quarter
// where spend is not log-normal.

#include <array>

#include "baleen/models/program/presets/preset.hpp"

namespace baleen::program {

inline constexpr std::array kExpltvPresets{
    Preset{"ziln", "A perceptron with the zero-inflated log-normal loss (Wang, Liu and Miao 2019)",
           R"json({
  "network": {
    "encoder": "deep", "embedding_width": 8, "hidden": [64, 32], "dropout_rate": 0.1,
    "head_width": [],
    "embedding": "encoder(embedding_width, hidden, dropout_rate)",

    "pay": "pay_log_odds + head(embedding, head_width)",
    "mu": "head(embedding, head_width)",
    "sigma_range": "1.3 * log_deviation",
    "sigma": "0.05 + sigma_range * sigmoid(1 + head(embedding, head_width))",
    "log_mean": "log(payer_mean) + head(embedding, head_width)",

    "mean_weight": 0.5,
    "ltv_loss": "ziln(pay, mu, sigma, y) + mean_weight * gamma_deviance(log_mean, y)",
    "loss": "ltv_loss",
    "pay_probability": "sigmoid(pay)",
    "ltv": "exp(log_sigmoid(pay) + log_mean)"
  }
})json",
           Origin::kSpecified},
    Preset{"expltv",
           "ExpLTV (Zhang et al. 2023): a whale detector gates two LTV experts; DeepFM encoder",
           R"json({
  "base": "ziln",
  "network": {
    "encoder": "deepfm", "head_width": [8],

    "detector": "log(payer_mean / whale_threshold) + head(embedding, head_width)",
    "whale_given_payer": "sigmoid(detector)",
    "whale_score": "pay_probability * whale_given_payer",
    "gate": "whale_given_payer",

    "whale_mu": "head(embedding, head_width)",
    "whale_sigma": "sigmoid(1 + head(embedding, head_width))",
    "whale_mean": "head(embedding, head_width)",
    "other_mu": "head(embedding, head_width)",
    "other_sigma": "sigmoid(1 + head(embedding, head_width))",
    "other_mean": "head(embedding, head_width)",
    "mu": "gate * whale_mu + (1 - gate) * other_mu",
    "sigma": "0.05 + sigma_range * (gate * whale_sigma + (1 - gate) * other_sigma)",
    "log_mean": "log(payer_mean) + gate * whale_mean + (1 - gate) * other_mean",

    "target": "whale_target(y, whale_threshold)",
    "whale_loss": "joint_kl(pay, detector, target)",
    "whale_weight": 1, "ltv_weight": 1,
    "loss": "whale_weight * whale_loss + ltv_weight * ltv_loss"
  }
})json",
           Origin::kSpecified},
    Preset{"expltv-wide-deep", "ExpLTV with the Wide&Deep encoder", R"json({
  "base": "expltv",
  "network": {"encoder": "wide_deep"}
})json",
           Origin::kSpecified},
    Preset{"expltv-bst", "ExpLTV with a Behavior Sequence Transformer on the last purchases",
           R"json({
  "base": "expltv",
  "features": {"only_as_sequence": "purchases"},
  "network": {
    "attention_heads": 2,
    "events": "positions(project(purchases, embedding_width))",
    "history": "mean_pool(bst(events, 1, attention_heads, dropout_rate))",
    "embedding": "concat(encoder(embedding_width, hidden, dropout_rate), history)"
  }
})json",
           Origin::kSpecified},
    Preset{"expltv-ne", "ExpLTV ablation: one expert", R"json({
  "base": "expltv",
  "network": {
    "mu": "other_mu",
    "sigma": "0.05 + sigma_range * other_sigma",
    "log_mean": "log(payer_mean) + other_mean"
  }
})json",
           Origin::kSpecified},
    Preset{"expltv-nssb", "ExpLTV ablation: the detector ignores the chance of paying", R"json({
  "base": "expltv",
  "network": {"whale_loss": "binary_kl(detector, target)", "whale_score": "whale_given_payer"}
})json",
           Origin::kSpecified},
    Preset{"expltv-sp", "ExpLTV ablation: the detector has a purchase estimator of its own",
           R"json({
  "base": "expltv",
  "network": {
    "detector_pay": "pay_log_odds + head(embedding, head_width)",
    "whale_loss": "detector_pay_loss + joint_kl(detector_pay, detector, target)",
    "detector_pay_loss": "binary_cross_entropy(detector_pay, y > 0)",
    "whale_score": "sigmoid(detector_pay) * whale_given_payer"
  }
})json",
           Origin::kSpecified},
    Preset{"expltv-paper",
           "ExpLTV with the paper's settings and its log-normal mean, bounded but not calibrated",
           R"json({
  "base": "expltv",
  "network": {
    "hidden": [32], "dropout_rate": 0, "ltv_weight": 15,
    "whale_sigma": "softplus(log_deviation + head(embedding, head_width))",
    "other_sigma": "softplus(log_deviation + head(embedding, head_width))",
    "sigma": "max(gate * whale_sigma + (1 - gate) * other_sigma, 0.05)",
    "log_mean": "mu + square(sigma) / 2",
    "ltv_loss": "ziln(pay, mu, sigma, y)",
    "whale_score": "whale_given_payer"
  },
  "training": {"optimizer": "adam", "rate": 0.0001, "batch_size": 128},
  "calibration": {"match_total": false}
})json",
           Origin::kSpecified},

};

}  // namespace baleen::program
