#pragma once

// A schema and an encoder as JSON.

#include <algorithm>

#include "baleen/data/encoder.hpp"
#include "baleen/models/json.hpp"

namespace baleen {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NumberFeature, name, lowest, highest, has_gaps)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CategoryFeature, name, levels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DailySeries, days)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Schema, series, numbers, categories, min_level_rows, unused)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NumberScale, lowest, highest, marks_missing, median_size, mean,
                                   deviation)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Encoder, scales, clip)

inline Schema read_schema(const Json& stored) {
  Schema schema = stored;
  require(schema.size() > 0 &&
              std::ranges::none_of(schema.series,
                                   [](const DailySeries& each) { return each.days.empty(); }),
          "it is damaged: its features are impossible");
  return schema;
}

inline bool is_sound_scale(const NumberScale& scale) {
  return scale.median_size >= 0 && scale.deviation > 0 && scale.lowest <= scale.highest;
}

inline Encoder read_encoder(const Json& stored, const Schema& schema) {
  Encoder encoder = stored;

  require(encoder.clip > 0 && encoder.scales.size() == schema.numbers.size() &&
              std::ranges::all_of(encoder.scales, is_sound_scale),
          "it is damaged: a scale or bound is impossible");
  return encoder;
}

}  // namespace baleen
