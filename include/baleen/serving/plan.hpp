#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "baleen/models/fitted_model.hpp"
#include "baleen/serving/row_code.hpp"

namespace baleen::serving {

using LevelIndexes = std::vector<CategoryFeature::Index>;

/// A model laid out for scoring: what all its scorers share, and none changes.
struct Plan {
  explicit Plan(std::shared_ptr<const FittedModel> fitted)
      : model(std::move(fitted)),
        levels(model->schema.categories.begin(), model->schema.categories.end()) {
    if (const std::optional<DerivedFeatures>& derived = model->derived) {
      for (const CategoryFeature& feature : derived->source.categories)
        source_levels.emplace_back(feature);
      for (const auto& each : derived->formulas)
        formulas.push_back(compile_for_one_row({each.second.value}));
      if (derived->nearest_users) nearest_users = derived->nearest_users->tiles();
    }
    for (const Part& part : model->parts)
      parts.push_back(part.model ? std::make_unique<Plan>(part.model) : nullptr);
    if (const auto* networks = std::get_if<Networks>(&model->fitted)) {
      for (const NamedTensors& member : networks->members)
        members.push_back(compile_for_one_row(tensors_of(without_embedding(member))));
      if (model->embedding() != nullptr) embedding = compile_for_one_row({*model->embedding()});
      if (!networks->fields.neighbours.values.empty())
        neighbours = networks->fields.neighbour_tiles();
    } else if (const auto* svm = std::get_if<SvmModel>(&model->learner()->model)) {
      support_vectors.emplace(svm->machine.vectors, svm->machine.kind);
    }
  }

  std::shared_ptr<const FittedModel> model;
  LevelIndexes levels;

  LevelIndexes source_levels;
  std::vector<RowCode> formulas;
  std::optional<classic::PointTiles> nearest_users;
  /// Null for a constant.
  std::vector<std::unique_ptr<const Plan>> parts;

  std::vector<RowCode> members;
  std::optional<RowCode> embedding;
  std::optional<classic::PointTiles> neighbours;
  std::optional<classic::Similarities> support_vectors;
};

}  // namespace baleen::serving
