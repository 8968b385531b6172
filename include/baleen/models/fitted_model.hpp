#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "baleen/data/events/recipe.hpp"
#include "baleen/models/derived.hpp"
#include "baleen/models/fitted_learner.hpp"
#include "baleen/models/networks.hpp"

namespace baleen {

/// What training found on the rows that it held out. Those rows also chose when to stop and the
/// calibration, so judge a model on other rows.
struct HeldOut {
  std::size_t rows = 0;
  /// 0 where it is undefined.
  double gini = 0;
  /// For each fold, the best epoch of a network or round of boosting.
  std::vector<int> best_epochs;
  double actual_total = 0;
  double predicted_total = 0;
};

struct FittedModel;

/// In all. A part may have parts, but those may not.
inline constexpr std::size_t kMostParts = 32;

/// A model whose outputs are features of another.
struct Part {
  std::string name;
  bool gives_embedding = false;
  /// Null if too few rows differed to learn from; it then gives `constant`.
  std::shared_ptr<const FittedModel> model{};
  double constant = 0;

  /// Of a part's flags. Its bound is not the model's.
  static std::uint8_t passed_on(std::uint8_t flags) { return flags & ~kCapped; }

  static std::string column(const std::string& name) { return "part: " + name; }
  std::string embedding_column(int place) const { return column(message(name, ' ', place + 1)); }
};

/// A trained pipeline, from a table's columns to scores. Every constant is fixed at fit time, so a
/// user's score never depends on the other rows.
struct FittedModel {
  /// The program that was trained, with every setting filled in.
  Json program;
  std::string target;
  /// Each is empty if training was given no such column.
  std::string id;
  std::string exposure;
  /// What the learner reads, which may be derived; `source` is what the model reads.
  Schema schema;
  LabelSummary labels;
  Calibration calibration;
  std::variant<Networks, FittedLearner> fitted;
  HeldOut held_out;
  /// If it was trained on a log.
  std::optional<Recipe> recipe{};
  std::optional<DerivedFeatures> derived{};
  std::vector<Part> parts{};
  /// Features that alone all but determine the training labels. It is not saved.
  std::vector<std::string> suspected_leaks{};

  /// The columns that a table must have.
  const Schema& source() const { return derived ? derived->source : schema; }

  /// Null for networks.
  const FittedLearner* learner() const { return std::get_if<FittedLearner>(&fitted); }
  /// Null for a model that is not made of trees.
  const TreeModel* trees() const { return learner() == nullptr ? nullptr : learner()->trees(); }

  /// The graph of a user's embedding, or null.
  const Tensor* embedding() const {
    const auto* networks = std::get_if<Networks>(&fitted);
    return networks != nullptr && networks->members[0].contains("embedding")
               ? &networks->members[0].at("embedding")
               : nullptr;
  }

  /// Whether negative labels were learned as they are, and not as 0.
  bool learns_refunds() const {
    if (learner() != nullptr) return learner()->lowest < 0;
    const NamedTensors& outputs = std::get<Networks>(fitted).members[0];
    if (outputs.contains("negative_probability")) return true;
    if (!parts.empty() && !program.at("network").contains("loss"))
      return std::ranges::any_of(
          parts, [](const Part& part) { return part.model && part.model->learns_refunds(); });
    return !outputs.contains("pay_probability") && !outputs.contains("gains");
  }

  /// Whether the model holds the features of training users.
  bool keeps_training_rows() const {
    const bool own = learner() != nullptr
                         ? std::holds_alternative<SvmModel>(learner()->model)
                         : !std::get<Networks>(fitted).fields.neighbours.values.empty();
    return own || (derived && derived->nearest_users) ||
           std::ranges::any_of(parts, [](const Part& part) {
             return part.model && part.model->keeps_training_rows();
           });
  }
};

}  // namespace baleen
