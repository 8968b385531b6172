#pragma once

// The named models, and the settings that a program need not state.

#include <span>
#include <string_view>
#include <vector>

#include "baleen/models/program/presets/agentltv.hpp"
#include "baleen/models/program/presets/agentltv_baselines.hpp"
#include "baleen/models/program/presets/expltv.hpp"
#include "baleen/models/program/presets/expltv_baselines.hpp"
#include "baleen/models/program/presets/learners.hpp"
#include "baleen/models/program/presets/own.hpp"
#include "baleen/models/program/presets/pipelines.hpp"

namespace baleen::program {

inline constexpr std::string_view kDefaults = R"json({
  "features": {
    "week_summaries": false, "target_encoding": "off", "nearest_users": 0, "formulas": {},
    "keep_columns": true
  },
  "parts": {},
  "training": {"folds": 5},
  "calibration": {"match_total": true, "line": false, "most_false_positives": 1.0}
})json";

inline constexpr std::string_view kNetworkDefaults = R"json({
  "features": {
    "min_level_rows": 200, "clip": 12.0, "rows_per_number": 50,
    "most_steps": 32, "only_as_sequence": "none"
  },
  "network": {},
  "training": {
    "epochs": 100, "patience": 5, "batch_size": 256,
    "optimizer": "adamw", "rate": 0.001, "weight_decay": 0.3, "clip_norm": 0.0,
    "schedule": "constant", "horizons": false
  },
  "calibration": {"policy": false}
})json";

/// A program with a learner's section has these, and that learner's options.
inline constexpr std::string_view kLearnerDefaults = R"json({
  "features": {"min_level_rows": 5},
  "oversampling": {"ratio": 0.0, "neighbours": 5, "levels": "copy"}
})json";

inline std::vector<Preset> presets() {
  std::vector<Preset> all;
  for (const std::span<const Preset> group : std::initializer_list<std::span<const Preset>>{
           kOwnPresets, kExpltvPresets, kExpltvBaselines, kAgentltvPresets, kAgentltvBaselines,
           kLearnerPresets, kPipelinePresets})
    all.append_range(group);
  return all;
}

}  // namespace baleen::program
