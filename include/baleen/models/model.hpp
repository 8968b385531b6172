#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "baleen/data/events/user_table.hpp"
#include "baleen/data/horizons.hpp"
#include "baleen/models/file/derived_file.hpp"
#include "baleen/models/file/learner_file.hpp"
#include "baleen/models/file/networks_file.hpp"
#include "baleen/models/file/recipe_file.hpp"

#include "baleen/models/program/pipeline.hpp"
#include "baleen/nn/cpu_device.hpp"
#include "baleen/trees/contributions.hpp"

namespace baleen {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LabelSummary, rows, payers, negative_rows, positive_total,
                                   negative_total, smallest, largest, unit, log_deviation,
                                   whale_threshold, deviation)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Calibration, factor, negative_factor, shift)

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

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HeldOut, rows, gini, best_epochs, actual_total, predicted_total)

struct PredictOptions {
  bool embeddings = false;
  /// 0 uses every processor.
  int threads = 0;
  /// Null is the CPU. Networks score on either device, wherever they were trained; other learners
  /// always use the CPU.
  std::shared_ptr<Device> device{};
};

struct Model;

/// A model whose outputs are features of another.
struct Part {
  std::string name;
  bool gives_embedding = false;
  /// Null if too few rows differed to learn from; it then gives `constant`.
  std::shared_ptr<const Model> model{};
  double constant = 0;

  static std::string column(const std::string& name) { return "part: " + name; }

  /// `outputs` are the model's.
  void add_columns(const Predictions& outputs, std::size_t rows, Table& to) const {
    if (!model || !gives_embedding)
      to.add_numbers(column(name), model ? outputs.ltv : std::vector(rows, constant));
    for (int i = 0; i < outputs.embedding_width; ++i) {
      std::vector<double> values(rows);
      for (std::size_t row = 0; row < rows; ++row)
        values[row] = outputs.embedding[row * outputs.embedding_width + i];
      to.add(Column::of_numbers(column(message(name, ' ', i + 1)), std::move(values)));
    }
  }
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

  Predictions predict(const Table& table, const PredictOptions& options = {}) const {
    ThreadPool pool(options.threads);
    std::vector<std::uint8_t> flags(table.rows());
    const std::optional<Table> made = derive(table, options, pool, flags);
    const Table& features = made ? *made : table;
    const Inputs inputs = schema.read(features);
    std::ranges::transform(flags, schema.flags(inputs, pool), flags.begin(), std::bit_or());
    if (const auto* networks = std::get_if<Networks>(&fitted)) {
      return networks->predict(networks->fields.dataset(features, inputs, pool),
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

  /// Every metric, on a table that has the target column. Users who have completed only shorter
  /// horizons are left out.
  Evaluation evaluate(const Table& table, const PredictOptions& options = {}) const {
    if (const auto mature = without_young_users(table, target)) return evaluate(*mature, options);
    return evaluate_scores(checked_labels(table[target]), predict(table, options).scores(),
                           labels.whale_threshold, {},
                           device_or_cpu(options.device, options.threads)->sorter());
  }

  /// TreeSHAP values, as baleen::contributions gives them. They explain the trees' own score,
  /// before calibration and bounds.
  Outputs contributions(const Table& table, int output = 0, int threads = 0) const {
    require(trees() != nullptr, "only a model of trees gives contributions");
    ThreadPool pool(threads);
    std::vector<std::uint8_t> flags(table.rows());
    const std::optional<Table> made = derive(table, {.threads = threads}, pool, flags);
    return baleen::contributions(Learned<TreeModel>{schema, learner()->stand_ins, *trees()},
                                 made ? *made : table, output, threads);
  }

  void save(const std::filesystem::path& path) const { to_archive().save(path); }

  static Model load(const std::filesystem::path& path) { return Archive::load(path, from_archive); }

 private:
  /// The learner's table, if it is not the given one. Adds the parts' flags to `flags`.
  std::optional<Table> derive(const Table& table, PredictOptions options, ThreadPool& pool,
                              std::vector<std::uint8_t>& flags) const {
    if (!derived) return {};
    Table result = derived->table_for(table, pool);
    for (const Part& part : parts) {
      options.embeddings = part.gives_embedding;
      const Predictions outputs = part.model ? part.model->predict(table, options) : Predictions();
      part.add_columns(outputs, table.rows(), result);
      for (std::size_t row = 0; row < outputs.flags.size(); ++row)
        flags[row] |= outputs.flags[row] & ~kCapped;
    }
    return result;
  }

  Archive to_archive() const {
    Archive archive;
    archive.description = {{"program", program},         {"target", target},    {"id", id},
                           {"exposure", exposure},       {"schema", schema},    {"labels", labels},
                           {"calibration", calibration}, {"held_out", held_out}};
    if (const auto* networks = std::get_if<Networks>(&fitted)) {
      write_fitted(*networks, archive);
    } else {
      archive.description["learner"] = write_learner(*learner(), archive);
    }
    if (recipe) archive.description["recipe"] = *recipe;
    if (derived) archive.description["derived"] = write_derived(*derived, archive);
    for (const Part& part : parts) {
      Json stored{{"name", part.name},
                  {"gives_embedding", part.gives_embedding},
                  {"constant", part.constant}};
      if (part.model) stored["model"] = archive.embed(part.name + '/', part.model->to_archive());
      archive.description["parts"].push_back(std::move(stored));
    }
    return archive;
  }

  static Model from_archive(const Archive& archive) {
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
    if (stored.contains("derived")) model.derived = read_derived(stored["derived"], archive);
    for (const Json& each : stored.value("parts", Json::array())) {
      Part& part = model.parts.emplace_back(
          Part{each.at("name"), each.at("gives_embedding"), {}, each.at("constant")});
      require(std::ranges::count(model.parts, part.name, &Part::name) == 1 &&
                  model.parts.size() <= program::kMostParts,
              "it is damaged: its parts are impossible");
      if (each.contains("model"))
        part.model = std::make_shared<const Model>(
            from_archive(archive.embedded(part.name + '/', each["model"])));
    }
    if (stored.contains("learner")) {
      model.fitted = read_learner(stored["learner"], archive, model.schema);
    } else {
      model.fitted = read_fitted_networks(archive, model.schema);
    }
    return model;
  }
};

}  // namespace baleen
