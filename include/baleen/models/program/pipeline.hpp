#pragma once

// What a program does before its learner: derived features, and parts, which are programs too.

#include <algorithm>
#include <string>

#include "baleen/models/fitted_model.hpp"
#include "baleen/models/program/learner_options.hpp"

namespace baleen::program {

inline constexpr int kDeepestParts = 2;

/// Of definitions and parts.
inline constexpr std::string_view kNameLetters = "abcdefghijklmnopqrstuvwxyz_0123456789";

enum class Need { kOff, kOptional, kRequired };
enum class SequenceKind { kNone, kDays, kPurchases };

enum class PartLabel {
  kValue,
  /// With a negative label as 0.
  kGross,
  kIsNegative,
  /// Among the rows that are not negative.
  kIsPositive,
  /// The size of the positive labels, and of the negative ones.
  kGain,
  kLoss,
};

inline Names names_of(Need /*any*/) { return {"off", "optional", "required"}; }
inline Names names_of(SequenceKind /*any*/) { return {"none", "days", "purchases"}; }
inline Names names_of(PartLabel /*any*/) {
  return {"value", "gross", "is_negative", "is_positive", "gain", "loss"};
}

/// The entries that a part has besides those of a program.
struct PartRole {
  PartLabel label = PartLabel::kValue;
  bool gives_embedding = false;
  /// Of a larger table it learns from a sample; 0 is no limit.
  double enough_rows = 0;

  bool is_chance() const {
    return label == PartLabel::kIsNegative || label == PartLabel::kIsPositive;
  }
};

inline PartRole role_of(const Json& part) {
  return with_json_errors("a part's label, gives_embedding or enough_rows", [&] {
    return PartRole{part.value("label", PartLabel::kValue), part.value("gives_embedding", false),
                    part.value("enough_rows", 0.0)};
  });
}

inline Json without_role(Json part) {
  for (const char* entry : {"label", "gives_embedding", "enough_rows"}) part.erase(entry);
  return part;
}

inline bool derives_features(const Json& program) {
  const Json& features = program["features"];
  return !program["parts"].empty() || features["week_summaries"] || !features["formulas"].empty() ||
         features["target_encoding"] != "off" || features["nearest_users"] > 0;
}

inline bool learns_horizons(const Json& program) {
  return program["training"].value("horizons", false);
}

/// Whether ranks can fit its own learner, each on its own rows. Its parts answer for themselves.
inline bool learns_from_shards(const Json& program) {
  return program["features"]["nearest_users"] == 0 &&
         (is_network(program) ||
          ((program.contains("boost") || program.contains("linear")) && !smote_options(program)));
}

inline bool has_network(const Json& program) {
  const Json parts = program.value("parts", Json::object());
  return is_network(program) || std::ranges::any_of(parts, has_network);
}

/// A limit under which every level survives that the program or any part could use.
inline int fewest_level_rows(const Json& program) {
  int fewest = std::min(5, program["features"]["min_level_rows"].get<int>());
  for (const Json& part : program["parts"]) fewest = std::min(fewest, fewest_level_rows(part));
  return fewest;
}

}  // namespace baleen::program
