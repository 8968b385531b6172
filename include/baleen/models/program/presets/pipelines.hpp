#pragma once

// AgentLTV's domain knowledge that derives features, or combines models.

#include <array>

#include "baleen/models/program/presets/preset.hpp"

namespace baleen::program {

inline constexpr std::array kPipelinePresets{
    Preset{
        "boost-quantile", "Boosting of the lower quartile, a cautious score",
        R"json({"base": "boost", "boost": {"loss": "quantile", "level": 0.25, "trees": 300}})json",
        Origin::kAfter},
    Preset{"boost-cautious",
           "Sign-aware boosting, lowered until few users above 0 have a negative label", R"json({
  "base": "boost-awmse",
  "calibration": {"line": true, "most_false_positives": 0.4}
})json",
           Origin::kAfter},
    Preset{"boost-encoded", "Boosting with out-of-fold target encodings of the categories",
           R"json({"base": "boost", "features": {"target_encoding": "required"}})json",
           Origin::kAfter},
    Preset{"boost-weeks", "Boosting with summaries of each daily series' last week",
           R"json({"base": "boost", "features": {"week_summaries": true}})json", Origin::kAfter},
    Preset{"boost-nearest",
           "Boosting with what the 50 most similar users brought; it keeps training rows",
           R"json({"base": "boost", "features": {"nearest_users": 50}})json", Origin::kAfter},
    Preset{"boost-embeddings", "Boosting on a network's embeddings and the table's own columns",
           R"json({
  "base": "boost",
  "parts": {"net": {"base": "ziln", "network": {"hidden": [64, 8]}, "gives_embedding": true}}
})json",
           Origin::kAfter},
    Preset{"hurdle",
           "Boosted chances of a negative and a positive label, times their boosted sizes", R"json({
  "parts": {
    "negative": {"base": "boost", "boost": {"loss": "logistic"}, "label": "is_negative"},
    "positive": {"base": "boost", "boost": {"loss": "logistic"}, "label": "is_positive"},
    "gain_size": {"base": "boost", "label": "gain"},
    "loss_size": {"base": "boost", "label": "loss"}
  },
  "network": {
    "negative_probability": "negative",
    "pay_probability": "(1 - negative) * positive",
    "ltv": "pay_probability * gain_size - negative * loss_size"
  }
})json",
           Origin::kAfter},
    Preset{"stack", "A learned weighted mean of the out-of-fold scores of four boosted models",
           R"json({
  "features": {"keep_columns": false},
  "parts": {
    "signed": {"base": "boost-awmse"},
    "quantile": {"base": "boost-quantile"},
    "hurdle": {"base": "hurdle"},
    "embeddings": {"base": "boost-embeddings"}
  },
  "network": {
    "ltv": "sum(softmax(learned(4)) * concat(signed, quantile, hurdle, embeddings))",
    "loss": "square((ltv - y) / label_deviation)"
  },
  "training": {"rate": 0.01}
})json",
           Origin::kAfter},
};

}  // namespace baleen::program
