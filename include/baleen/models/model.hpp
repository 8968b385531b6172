#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "baleen/data/events/user_table.hpp"
#include "baleen/models/file/learner_file.hpp"
#include "baleen/models/file/recipe_file.hpp"
#include "baleen/models/networks.hpp"
#include "baleen/nn/cpu_device.hpp"
#include "baleen/trees/contributions.hpp"

namespace baleen {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LabelSummary, rows, payers, negative_rows, positive_total,
                                   negative_total, smallest, largest, unit, log_deviation,
                                   whale_threshold)

/// What training found on the rows that it held out. Those rows also chose when to stop and the
/// calibration, so judge a model on other rows.
struct HeldOut {
  std::size_t rows = 0;
  /// 0 where it is undefined.
  double gini = 0;
  /// For each fold, the best epoch of a network or round of boosting.
  std::vector<int> best_epochs;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HeldOut, rows, gini, best_epochs)

struct PredictOptions {
  bool embeddings = false;
  /// 0 uses every processor.
  int threads = 0;
  /// Null is the CPU. Networks score on either device, wherever they were trained; other learners
  /// always use the CPU.
  std::shared_ptr<Device> device{};
};

/// A trained pipeline, from a table's columns to scores. Every constant is fixed at fit time, so a
/// user's score never depends on the other rows. Any number of threads may score with one.
struct Model {
  /// The program that was trained, with every setting filled in.
  Json program;
  std::string target;
  /// Each is empty if training was given no such column.
  std::string id;
  std::string exposure;
  Schema schema;
  LabelSummary labels;
  /// The factor that made held-out predictions add up to their labels.
  double calibration = 1;
  std::variant<Networks, FittedLearner> fitted;
  HeldOut held_out;
  /// If it was trained on a log.
  std::optional<Recipe> recipe{};
  /// Features that alone all but determine the training labels. It is not saved.
  std::vector<std::string> suspected_leaks{};

  /// Null for networks.
  const FittedLearner* learner() const { return std::get_if<FittedLearner>(&fitted); }
  /// Null for a model that is not made of trees.
  const TreeModel* trees() const { return learner() == nullptr ? nullptr : learner()->trees(); }

  /// Whether negative labels were learned as they are, and not as 0.
  bool learns_refunds() const { return learner() != nullptr && learner()->lowest < 0; }

  Predictions predict(const Table& table, const PredictOptions& options = {}) const {
    ThreadPool pool(options.threads);
    const Inputs inputs = schema.read(table);
    std::vector<std::uint8_t> flags = schema.flags(inputs, pool);
    if (const auto* networks = std::get_if<Networks>(&fitted)) {
      return networks->predict(networks->encoder.dataset(inputs, pool), all_rows(table.rows()),
                               {labels, calibration}, std::move(flags), options.embeddings,
                               *device_or_cpu(options.device, options.threads));
    }
    require(!options.embeddings, "this model gives no user embeddings");
    const Values exposures =
        exposure.empty() ? Values() : checked_sizes(table[exposure], "exposure");
    return learner()->predictions(learner()->outputs(inputs, pool), calibration, exposures,
                                  std::move(flags));
  }

  /// The users of a log as the model reads them, also those whose horizon has not ended. If the
  /// recipe has a cutoff, it moves to the end of the log.
  UserTable users_to_score(const Table& log, LogOptions options = {}) const {
    require(recipe.has_value(), "the model was trained on a table of users, not on a log");
    options.keep_immature = options.up_to_date = true;
    return build_features(log, *recipe, options);
  }

  Predictions predict(const UserTable& users, const PredictOptions& options = {}) const {
    Predictions result = predict(users.table, options);
    for (std::size_t row = 0; row < result.flags.size(); ++row)
      result.flags[row] |= users.is_young(row) ? kYoungUser : 0;
    return result;
  }

  /// Every metric, on a table that has the target column.
  Evaluation evaluate(const Table& table, const PredictOptions& options = {}) const {
    return evaluate_scores(checked_labels(table[target]), predict(table, options).scores(),
                           labels.whale_threshold, {},
                           device_or_cpu(options.device, options.threads)->sorter());
  }

  /// TreeSHAP values, as baleen::contributions gives them. They explain the trees' own score,
  /// before calibration and bounds.
  Outputs contributions(const Table& table, int output = 0, int threads = 0) const {
    require(trees() != nullptr, "only a model of trees gives contributions");
    return baleen::contributions(Learned<TreeModel>{schema, learner()->stand_ins, *trees()}, table,
                                 output, threads);
  }

  void save(const std::filesystem::path& path) const {
    Archive archive;
    archive.description = {{"program", program},         {"target", target},    {"id", id},
                           {"exposure", exposure},       {"schema", schema},    {"labels", labels},
                           {"calibration", calibration}, {"held_out", held_out}};
    if (const auto* networks = std::get_if<Networks>(&fitted)) {
      archive.description["encoder"] = networks->encoder;
      write_networks(networks->members, archive);
    } else {
      archive.description["learner"] = write_learner(*learner(), archive);
    }
    if (recipe) archive.description["recipe"] = *recipe;
    archive.save(path);
  }

  static Model load(const std::filesystem::path& path) {
    return Archive::load(path, [](const Archive& archive) {
      const Json& stored = archive.description;
      require(stored.contains("schema"), "it holds a bare network, which load_network opens");
      Model model{stored.at("program"),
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
      if (stored.contains("learner")) {
        model.fitted = read_learner(stored["learner"], archive, model.schema);
        return model;
      }
      Networks networks{read_encoder(stored.at("encoder"), model.schema), read_networks(archive)};
      for (const NamedTensors& member : networks.members) check_outputs(member);
      model.fitted = std::move(networks);
      return model;
    });
  }
};

}  // namespace baleen
