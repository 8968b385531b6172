#pragma once

// Makes the table that a program's learner trains on: the derived features, and the outputs of its
// parts. Whatever rests on labels is out of fold, so the learner sees values like those of new
// users.

#include <algorithm>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "baleen/math/noise.hpp"
#include "baleen/models/program/formulas.hpp"
#include "baleen/models/training/setup.hpp"

namespace baleen::detail {

/// What a part learns of a label; NaN leaves the row out.
inline double part_label(program::PartLabel kind, double y) {
  switch (kind) {
    case program::PartLabel::kGross: return std::max(y, 0.0);
    case program::PartLabel::kIsNegative: return y < 0 ? 1 : 0;
    case program::PartLabel::kIsPositive: return y < 0 ? kMissing : y > 0 ? 1 : 0;
    case program::PartLabel::kGain: return y > 0 ? y : kMissing;
    case program::PartLabel::kLoss: return y < 0 ? -y : kMissing;
    default: return y;
  }
}

class Derivation {
 public:
  explicit Derivation(TrainingSetup& setup)
      : setup_(setup), options_(setup.options), table_(*setup.table), model_(setup.model) {
    require(options_.exposure.empty(),
            "a program with parts or derived features takes no exposure");
    require(setup.horizons.names.empty(),
            "a model of several horizons takes no parts or derived features");
  }

  Table run() {
    const Json& features = model_.program["features"];
    DerivedFeatures& derived = model_.derived.emplace(
        DerivedFeatures{setup_.schema_with(program::fewest_level_rows(model_.program)),
                        features["keep_columns"], features["week_summaries"]});
    derived.formulas = program::read_formulas(features["formulas"], derived.source);
    const Inputs inputs = derived.source.read(table_);
    Table result = derived.without_labels(table_, inputs, setup_.pool);
    add_label_features(derived, inputs, result);
    for (const auto& [name, part] : model_.program["parts"].items()) add_part(name, part, result);
    const bool learns_too =
        program::is_network(model_.program) && model_.program["network"].contains("loss");
    require(model_.parts.empty() || learns_too ||
                std::ranges::any_of(model_.parts,
                                    [](const Part& part) { return part.model != nullptr; }),
            "too few labels are above or below 0 for any of the model's parts to learn from");
    return result;
  }

 private:
  /// About what a trained part and its outputs take.
  static constexpr std::size_t kBytesARow = 256;

  void add_label_features(DerivedFeatures& derived, const Inputs& inputs, Table& to) const {
    const Json& features = model_.program["features"];
    const Sample sample{derived.source, inputs,       setup_.labels, setup_.rows, {},
                        setup_.pool,    options_.seed};
    const program::Need encoding = features["target_encoding"];
    require(encoding != program::Need::kRequired || !derived.source.categories.empty(),
            "target encoding needs a category, and the table has none");
    const int nearest = features["nearest_users"];
    if (encoding != program::Need::kOff)
      derived.target_encoding.emplace(TargetEncoding::fit(sample))
          .add_columns(sample, setup_.label_folds(), to);
    if (nearest > 0)
      derived.nearest_users = NearestUsers::fit(sample, nearest, setup_.label_folds(), to);
  }

  void add_part(const std::string& name, const Json& settings, Table& to) {
    const program::PartRole role = program::role_of(settings);
    Labels labels{options_.target,
                  std::vector<double>(table_.rows()),
                  std::vector<double>(table_.rows()),
                  {},
                  &setup_.cluster};
    for (const Row row : setup_.rows) {
      const double label = part_label(role.label, setup_.labels.values[row]);
      if (!std::isnan(label))
        labels.values[row] = label, labels.weights[row] = setup_.labels.weight(row);
    }
    if (role.enough_rows > 0) leave_a_sample(labels, role.enough_rows);
    Part& part = model_.parts.emplace_back(Part{name, role.gives_embedding});
    const Rows rows = labels.counted(setup_.rows);
    if (role.label != program::PartLabel::kValue && is_too_plain(labels, rows, role.is_chance())) {
      part.constant = setup_.cluster.any(!rows.empty()) ? labels.mean(rows) : 0;
      return add_part_columns(part, {}, table_.rows(), to);
    }
    try {
      Predictions outputs;
      std::tie(part.model, outputs) = setup_.remembered(
          message("part ", part_folds(), ' ', model_.derived->source.min_level_rows, settings),
          kBytesARow, [&] { return with_outputs(train_part(settings, labels), role); });
      add_part_columns(part, outputs, table_.rows(), to);
    } catch (const OverLimit&) {
      throw;
    } catch (const Error& error) {
      fail("in the part '", name, "', whose settings start with '", name, ".': ", error.what());
    }
  }

  std::pair<std::shared_ptr<const Model>, Predictions> with_outputs(Trained trained,
                                                                    program::PartRole role) const {
    Predictions outputs =
        trained.model.predict(table_, {role.gives_embedding, options_.threads, options_.device});
    for (std::size_t i = 0; i < trained.held_out.size(); ++i)
      outputs.ltv[trained.held_out[i]] = trained.scores[i];
    return {std::make_shared<const Model>(std::move(trained.model)), std::move(outputs)};
  }

  /// Gives whole users the weight 0, at random, so that about `enough` rows are left, or more where
  /// payers are rare. The part then scores those users as it would new ones.
  void leave_a_sample(Labels& labels, double enough) const {
    constexpr std::size_t kRowsAPayer = 20;
    const Rows rows = labels.counted(setup_.rows);
    const std::size_t count = setup_.cluster.count(rows.size());
    const std::size_t payers = count_payers(labels, rows);
    const double share = enough / static_cast<double>(std::min(count, kRowsAPayer * payers) + 1);
    const std::uint32_t key = math::seed_key(options_.seed);
    for (const Row row : rows) {
      const Row user = setup_.groups.empty() ? row : setup_.groups[row];
      if (math::uniform_noise(key, user) > share) labels.weights[row] = 0;
    }
  }

  static std::size_t count_payers(const Labels& labels, std::span<const Row> rows) {
    return labels.cluster->count(
        std::ranges::count_if(rows, [&](Row row) { return labels.values[row] > 0; }));
  }

  /// A part fits every fold. On a large table, fewer lose little and save most of the time.
  int part_folds() const {
    const std::size_t rows = setup_.cluster.count(table_.rows());
    const int folds = setup_.label_fold_count();
    return std::min(folds, rows > 1'000'000 ? 2 : rows > 100'000 ? 3 : folds);
  }

  /// Such as the refunds of a table that has hardly any.
  static bool is_too_plain(const Labels& labels, std::span<const Row> rows, bool is_chance) {
    const std::size_t fewest = is_chance ? 5 : 20, count = labels.cluster->count(rows.size());
    const std::size_t positive = count_payers(labels, rows);
    return positive < fewest || (is_chance && count - positive < fewest);
  }

  Trained train_part(const Json& settings, const Labels& labels) const {
    TrainOptions options{.target = options_.target,
                         .id = options_.id,
                         .categorical = options_.categorical,
                         .program = program::without_role(settings),
                         .recipe = options_.recipe,
                         .seed = options_.seed,
                         .threads = options_.threads,
                         .device = options_.device,
                         .progress = options_.progress,
                         .limit = options_.limit,
                         .cluster = options_.cluster};
    options.program["training"]["folds"] = part_folds();
    if (program::role_of(settings).gives_embedding)
      options.program["calibration"]["match_total"] = false;
    Table lessons = model_.derived->columns_of(table_).add_numbers(options.target, labels.values);
    if (!options.id.empty()) lessons.add(table_[options.id]);
    if (setup_.cluster.any(std::ranges::count(labels.weights, 1.0) < std::ssize(labels.weights)))
      lessons.add_numbers(options.weight = Part::column("the weight"), labels.weights);
    std::erase_if(options.categorical,
                  [&](const std::string& name) { return !lessons.contains(name); });
    return train_model(lessons, options, {true, setup_.checkpoint});
  }

  TrainingSetup& setup_;
  const TrainOptions& options_;
  const Table& table_;
  Model& model_;
};

}  // namespace baleen::detail
