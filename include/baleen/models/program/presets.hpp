#pragma once

// The named models. Each is a program that changes its "base", or else the defaults of its kind.

#include <array>
#include <string_view>

namespace baleen::program {

inline constexpr std::string_view kNetworkDefaults = R"json({
  "features": {"min_level_rows": 200, "clip": 12.0, "rows_per_number": 50},
  "network": {},
  "training": {
    "folds": 5, "epochs": 100, "patience": 5, "batch_size": 256,
    "optimizer": "adamw", "rate": 0.001, "weight_decay": 0.3, "clip_norm": 0.0,
    "schedule": "constant"
  },
  "calibration": {"match_total": true}
})json";

/// A program with a learner's section has these, and that learner's options.
inline constexpr std::string_view kLearnerDefaults = R"json({
  "features": {"min_level_rows": 5},
  "oversampling": {"ratio": 0.0, "neighbours": 5, "levels": "copy"},
  "training": {"folds": 5},
  "calibration": {"match_total": true}
})json";

struct Preset {
  std::string_view name;
  std::string_view description;
  std::string_view program;
};

// The expected value comes from a head of its own, fitted by gamma deviance. The log-normal's mean,
// which the papers use, is off by a quarter where spend is not log-normal.
inline constexpr std::array kPresets{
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
})json"},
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
})json"},
    Preset{"expltv-wide-deep", "ExpLTV with the Wide&Deep encoder", R"json({
  "base": "expltv",
  "network": {"encoder": "wide_deep"}
})json"},
    Preset{"expltv-ne", "ExpLTV ablation: one expert", R"json({
  "base": "expltv",
  "network": {
    "mu": "other_mu",
    "sigma": "0.05 + sigma_range * other_sigma",
    "log_mean": "log(payer_mean) + other_mean"
  }
})json"},
    Preset{"expltv-nssb", "ExpLTV ablation: the detector ignores the chance of paying", R"json({
  "base": "expltv",
  "network": {"whale_loss": "binary_kl(detector, target)", "whale_score": "whale_given_payer"}
})json"},
    Preset{"expltv-sp", "ExpLTV ablation: the detector has a purchase estimator of its own",
           R"json({
  "base": "expltv",
  "network": {
    "detector_pay": "pay_log_odds + head(embedding, head_width)",
    "whale_loss": "detector_pay_loss + joint_kl(detector_pay, detector, target)",
    "detector_pay_loss": "binary_cross_entropy(detector_pay, y > 0)",
    "whale_score": "sigmoid(detector_pay) * whale_given_payer"
  }
})json"},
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
})json"},

    Preset{"boost", "Gradient boosting with the Tweedie loss, stopped early", R"json({
  "boost": {"trees": 2000, "rate": 0.05, "feature_share": 0.7}
})json"},
    Preset{"boost-ziln", "Gradient boosting of the three outputs of the zero-inflated log-normal",
           R"json({"base": "boost", "boost": {"loss": "ziln"}})json"},
    Preset{"boost-awmse",
           "Leaf-wise boosting with AgentLTV's sign-aware loss; it can score below 0",
           R"json({
  "base": "boost",
  "boost": {"loss": "awmse", "shape": "leaf-wise", "leaves": 15, "leaf_rows": 50},
  "calibration": {"match_total": false}
})json"},
    Preset{"tree", "A decision tree of who pays, with reduced-error pruning (Sifa et al. 2015)",
           R"json({"tree": {}})json"},
    Preset{"tree-smote", "The decision tree after SMOTE-NC",
           R"json({"base": "tree", "oversampling": {"ratio": 0.5}})json"},
    Preset{"forest", "A random forest of who pays (Sifa et al. 2015)", R"json({"forest": {}})json"},
    Preset{"forest-smote", "The random forest after SMOTE-NC",
           R"json({"base": "forest", "oversampling": {"ratio": 0.5}})json"},
    Preset{"forest-regression", "A random forest of the target's value", R"json({
  "forest": {"regression": true, "leaf_rows": 20},
  "calibration": {"match_total": false}
})json"},
    Preset{"poisson-tree",
           "A Poisson regression tree of counts, as rpart grows it (Sifa et al. 2015)",
           R"json({"poisson_tree": {}, "calibration": {"match_total": false}})json"},
    Preset{"svm",
           "A support vector machine of who pays, with an RBF kernel; it keeps training rows",
           R"json({"svm": {"log_scale": true}})json"},
    Preset{"svm-polynomial",
           "The support vector machine with a polynomial kernel; it keeps training rows",
           R"json({"base": "svm", "svm": {"kernel": "polynomial"}})json"},
    Preset{"ridge", "Ridge regression", R"json({
  "features": {"min_level_rows": 200},
  "linear": {}
})json"},
    Preset{"logistic", "Logistic regression of who pays", R"json({
  "base": "ridge",
  "linear": {"family": "logistic", "log_scale": true}
})json"},
    Preset{"poisson", "Poisson regression of counts",
           R"json({"base": "ridge", "linear": {"family": "poisson", "log_scale": true}})json"},
    Preset{"bg-nbd", "BG/NBD purchases times Gamma-Gamma spend (Fader, Hardie and Lee 2005)",
           R"json({"lifetimes": {}})json"},
    Preset{"pareto-nbd", "Pareto/NBD purchases (Schmittlein et al. 1987) times Gamma-Gamma spend",
           R"json({"lifetimes": {"process": "pareto-nbd"}})json"},
    Preset{"early-spend", "The baseline: observed spend times one multiplier",
           R"json({"multiplier": {}})json"},
};

}  // namespace baleen::program
