#pragma once

#include <memory>
#include <utility>

#include "baleen/models/file/derived_file.hpp"
#include "baleen/models/file/learner_file.hpp"
#include "baleen/models/file/networks_file.hpp"
#include "baleen/models/file/recipe_file.hpp"
#include "baleen/models/fitted_model.hpp"

namespace baleen {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LabelSummary, rows, payers, negative_rows, positive_total,
                                   negative_total, smallest, largest, unit, log_deviation,
                                   whale_threshold, deviation)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Calibration, factor, negative_factor, shift)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HeldOut, rows, gini, best_epochs, actual_total, predicted_total)

inline Archive write_model(const FittedModel& model) {
  Archive archive;
  archive.description = {
      {"program", model.program},         {"target", model.target},    {"id", model.id},
      {"exposure", model.exposure},       {"schema", model.schema},    {"labels", model.labels},
      {"calibration", model.calibration}, {"held_out", model.held_out}};
  if (const auto* networks = std::get_if<Networks>(&model.fitted)) {
    write_fitted(*networks, archive);
  } else {
    archive.description["learner"] = write_learner(*model.learner(), archive);
  }
  if (model.recipe) archive.description["recipe"] = *model.recipe;
  if (model.derived) archive.description["derived"] = write_derived(*model.derived, archive);
  for (const Part& part : model.parts) {
    Json stored{{"name", part.name},
                {"gives_embedding", part.gives_embedding},
                {"constant", part.constant}};
    if (part.model) stored["model"] = archive.embed(part.name + '/', write_model(*part.model));
    archive.description["parts"].push_back(std::move(stored));
  }
  return archive;
}

inline FittedModel read_model(const Archive& archive) {
  const Json& stored = archive.description;
  require(stored.contains("schema"), "it holds a bare network, which load_network opens");
  FittedModel model{stored.at("program"),
                    stored.at("target"),
                    stored.at("id"),
                    stored.at("exposure"),
                    read_schema(stored["schema"]),
                    stored.at("labels"),
                    stored.at("calibration"),
                    {},
                    stored.at("held_out")};
  require(model.labels.unit > 0 && model.labels.smallest <= 0 && model.labels.largest > 0,
          "it is damaged: a scale or bound is impossible");
  if (stored.contains("recipe")) model.recipe = stored["recipe"].get<Recipe>();
  if (stored.contains("derived")) model.derived = read_derived(stored["derived"], archive);
  for (const Json& each : stored.value("parts", Json::array())) {
    Part& part = model.parts.emplace_back(
        Part{each.at("name"), each.at("gives_embedding"), {}, each.at("constant")});
    require(std::ranges::count(model.parts, part.name, &Part::name) == 1 &&
                model.parts.size() <= kMostParts,
            "it is damaged: its parts are impossible");
    if (each.contains("model"))
      part.model = std::make_shared<const FittedModel>(
          read_model(archive.embedded(part.name + '/', each["model"])));
  }
  if (stored.contains("learner")) {
    model.fitted = read_learner(stored["learner"], archive, model.schema);
  } else {
    model.fitted = read_fitted_networks(archive, model.schema);
  }
  return model;
}

}  // namespace baleen
