#pragma once

// The networks with which the ExpLTV paper compares itself.

#include <array>

#include "baleen/models/program/presets/preset.hpp"

namespace baleen::program {

inline constexpr std::array kExpltvBaselines{
    Preset{"wide-deep", "Wide&Deep (Cheng et al. 2016) with the ZILN heads", R"json({
  "base": "ziln",
  "network": {
    "paper_sizes": 0, "encoder": "wide_deep",
    "hidden": "choose(paper_sizes, [256, 128, 64], [4 * data_width, 2 * data_width])"
  }
})json",
           Origin::kSpecified},
    Preset{"deepfm", "DeepFM (Guo et al. 2017) with the ZILN heads",
           R"json({"base": "wide-deep", "network": {"encoder": "deepfm"}})json",
           Origin::kSpecified},
    Preset{"dcn", "The Deep & Cross Network (Wang et al. 2017) with the ZILN heads", R"json({
  "base": "wide-deep",
  "network": {
    "encoder": null, "crossing": "cross", "cross_layers": 2,
    "inputs": "concat(embed(embedding_width), numbers)",
    "embedding": "concat(crossing(inputs, cross_layers), tower(inputs, hidden, dropout_rate))"
  }
})json",
           Origin::kSpecified},
    Preset{
        "whales-cnn",
        "WhalesDetector (Chen et al. 2018): convolutions on the daily series alone, squared error",
        R"json({
  "network": {
    "paper_sizes": 0, "dropout_rate": 0,
    "filters": "choose(paper_sizes, 32, data_width)",
    "hidden": "choose(paper_sizes, [300, 150, 60], [2 * data_width, data_width])",
    "first": "max_of_pairs(conv(days, filters, 7))",
    "last": "project(conv(first, filters / 2, 3), choose(paper_sizes, 1, 4))",
    "embedding": "tower(values(last), hidden, dropout_rate)",
    "ltv": "label_mean + label_deviation * head(embedding, [])",
    "loss": "square((ltv - y) / label_deviation)"
  }
})json",
        Origin::kAfter},
    Preset{"mdme",
           "Kuaishou's MDME (Li et al. 2022): a segment of the labels, a bucket, and a place in it",
           R"json({
  "network": {
    "embedding_width": 8, "hidden": "[4 * data_width, 2 * data_width]", "dropout_rate": 0.1,
    "embedding": "deep(embedding_width, hidden, dropout_rate)",
    "outputs": "bucket_heads(embedding)",
    "loss": "bucket_loss(outputs, y)",
    "pay_probability": "bucket_pay(outputs)",
    "negative_probability": "bucket_negative(outputs)",
    "prediction": "bucket_mean",
    "ltv": "prediction(outputs)"
  }
})json",
           Origin::kAfter},
    Preset{"simgw",
           "SimGW: DeepFM with a whale head that regresses ExpLTV's soft label, and no experts",
           R"json({
  "base": "deepfm",
  "network": {
    "head_width": [8],
    "detector": "pay_log_odds + log(payer_mean / whale_threshold) + head(embedding, head_width)",
    "whale_score": "sigmoid(detector)",
    "whale_loss": "square(whale_score - whale_target(y, whale_threshold))",
    "loss": "whale_loss + ltv_loss"
  }
})json",
           Origin::kAfter},
    Preset{"simgw2", "SimGW2: the same with a head that classifies whales", R"json({
  "base": "simgw",
  "network": {"whale_loss": "binary_cross_entropy(detector, 1 - (y < whale_threshold))"}
})json",
           Origin::kAfter},
};

}  // namespace baleen::program
