#pragma once

// What training does for every kind of model: it checks the table, chooses the inner splits and the
// features, and calibrates on held-out predictions.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "baleen/core/precompiled.hpp"
#include "baleen/data/horizons.hpp"
#include "baleen/data/splits.hpp"
#include "baleen/metrics/leaks.hpp"
#include "baleen/models/model.hpp"
#include "baleen/models/training/options.hpp"

namespace baleen::detail {

/// A model, and its scores of the rows that it held out.
struct Trained {
  Model model;
  Rows held_out;
  std::vector<double> scores;
};

/// What a model and its parts are told besides their options.
struct Context {
  /// A part holds out every fold, however large the table.
  bool is_part = false;
  Checkpoint* checkpoint = nullptr;
};

/// Trains a model, or a part, which is a whole model too. It is defined in train_model.hpp.
BALEEN_PRECOMPILED Trained train_model(const Table& table, const TrainOptions& options,
                                       Context context);

class TrainingSetup : public Trained {
 public:
  TrainingSetup(const Table& users, const TrainOptions& given, Context context = {})
      : table(&users),
        options(given),
        cluster(*given.cluster),
        checkpoint(context.checkpoint),
        pool(given.threads),
        users_(users) {
    const std::size_t count = cluster.count(users.rows());
    require(count >= kFewestRows, "training needs at least ", kFewestRows,
            " rows, but the table has ", count);
    require(count <= kMaxRows, "training takes at most ", kMaxRows, " rows");
    require(options.gap == 0 || !options.time.empty(), "a gap needs a time column");
    for (const std::string& other : {options.id, options.weight, options.exposure})
      require(other != options.target,
              "the target cannot also be the id, the weight or the exposure");
    model.program = program_of(options);
    model.target = options.target;
    model.id = options.id;
    model.exposure = options.exposure;
    model.recipe = options.recipe;
    const Json& calibration = model.program["calibration"];
    require(options.exposure.empty() ||
                (!calibration["line"] && calibration["most_false_positives"] == 1),
            "with an exposure, calibration can only scale");
    read_labels();
    choose_splits(context.is_part || count <= kMostRowsForAllFolds);
    model.labels = LabelSummary::of(target(), mature(rows), options.whale_threshold, cluster);
  }

  /// Chooses the learner's features from the table or, if given, from what was derived of it.
  void choose_features(std::optional<Table> derived) {
    derived_ = std::move(derived);
    if (derived_) table = &*derived_;
    model.schema = schema_with(model.program["features"]["min_level_rows"]);
  }

  /// make(), or what it gave to another program. `key` names all else that it depends on.
  template <class Make>
  auto remembered(const std::string& key, std::size_t bytes_a_row, const Make& make) const {
    if (options.memo == nullptr || derived_) return make();
    return *options.memo->get(message(users_.rows(), " rows: ", key), bytes_a_row * users_.rows(),
                              make);
  }

  /// The features of `table`. If that is the user's own, it also looks for leaks.
  Schema schema_with(int min_level_rows) {
    const bool keeps_missing = model.program.contains("poisson_tree");
    const std::string key = message("schema ", min_level_rows, ' ', keeps_missing);
    Schema schema = remembered(key, 1, [&] { return fit_schema(min_level_rows, keeps_missing); });
    if (derived_) return schema;
    model.suspected_leaks = remembered("leaks of " + key, 1, [&] {
      return suspected_leaks({schema, schema.read(*table), labels, mature(rows), {}, pool});
    });
    return schema;
  }

  /// Without the rows of weight 0.
  Split split(int index) const {
    Split result = folds_ ? folds_->split(index) : by_time_;
    result = {labels.counted(std::move(result.train)), labels.counted(std::move(result.held_out))};
    require(cluster.any(!result.train.empty()) && cluster.any(!result.held_out.empty()),
            "too few rows have a weight above 0 to fill the folds");
    return result;
  }

  int label_fold_count() const { return folds_ ? folds_->count() : 5; }

  /// The folds for features that rest on labels.
  Folds label_folds() const {
    return folds_ ? *folds_
                  : Folds::of_groups(Grouping::by(users_, options.id), label_fold_count(),
                                     options.seed, labels.values, cluster);
  }

  /// Those of `some` who have completed the target's horizon.
  Rows mature(Rows some) const {
    std::erase_if(some, [&](Row row) { return !is_mature(row); });
    require(cluster.any(!some.empty()), "too few users have completed the horizon of '",
            options.target, "' to train on");
    return some;
  }

  /// Says whether training goes on.
  bool report(int member, int members, const Progress& fit) {
    is_cancelled_ =
        is_cancelled_ || (options.progress && !options.progress({member + 1, members, fit}));
    return !is_cancelled_;
  }

  void stop_if_cancelled() const { require(!cluster.any(is_cancelled_), "training was cancelled"); }

  /// As given, even where the learner takes a refund as 0; but 0 for a young user.
  const Column& target() const {
    return filled_ ? (*filled_)[options.target] : users_[options.target];
  }

  /// Empty without weights.
  std::vector<double> weights_of(std::span<const Row> some) const {
    return options.weight.empty() ? std::vector<double>()
                                  : picked(users_[options.weight].numbers(), some);
  }

  /// The program's calibration for these rows. Given the model's `lowest` score, a line allows for
  /// the bounds.
  Calibration calibration_for(const CalibrationRows& seen, std::optional<double> lowest) const {
    const Json& settings = model.program["calibration"];
    Calibration result;
    if (settings["line"]) {
      result = Calibration::line(seen);
      if (lowest) result.allow_for_bounds(seen, *lowest, model.labels.largest);
    } else if (settings["match_total"] && lowest) {
      result = Calibration::matching_total(seen, options.target);
    }
    const double most_false = settings["most_false_positives"];
    if (most_false < 1) result.limit_false_positives(seen, most_false, model.labels.deviation);
    return result;
  }

  /// Takes the raw amounts of the rows in `held_out`.
  void calibrate(Values amounts, double lowest) {
    model.calibration = calibration_for(
        {picked(target().numbers(), held_out), amounts, weights_of(held_out), &cluster}, lowest);
  }

  /// Takes the final scores of the rows in `held_out`.
  void judge(std::vector<double> final_scores, const Sorter& sort) {
    scores = std::move(final_scores);
    const std::vector<double> actual = picked(target().numbers(), held_out);
    const std::vector<double> weights = weights_of(held_out);
    const CalibrationRows seen{actual, scores, weights, &cluster};
    model.held_out.rows = cluster.count(held_out.size());
    const std::vector<double> some_actual = seen.sample(actual), some_scores = seen.sample(scores);
    model.held_out.gini = gini({some_actual, sort}, {some_scores, sort}).value_or(0);
    model.held_out.actual_total = seen.sum([](double y, double) { return y; });
    model.held_out.predicted_total = seen.sum([](double, double score) { return score; });
  }

  /// The one that holds the learner's features.
  const Table* table;
  const TrainOptions& options;
  const Cluster& cluster;
  Checkpoint* checkpoint;
  ThreadPool pool;
  Labels labels;
  /// Empty unless the program learns several.
  HorizonGains horizons;
  /// Every row that may be learned from.
  Rows rows;
  /// How many inner splits to fit.
  int splits = 1;
  /// As in Sample; empty unless ids repeat.
  Rows groups;

 private:
  static constexpr std::size_t kFewestRows = 10;
  /// Above this, one fold holds out enough rows.
  static constexpr std::size_t kMostRowsForAllFolds = 1'000'000;

  Schema fit_schema(int min_level_rows, bool keeps_missing) {
    SchemaOptions settings{options.ignore, options.categorical, min_level_rows};
    settings.keeps_missing = keeps_missing;
    settings.exclude.append_range(horizon_columns(users_, options.target));
    for (const std::string& name : {options.id, options.weight, options.exposure, options.time}) {
      if (!name.empty()) settings.exclude.push_back(name);
    }
    for (std::vector<std::string>* names : {&settings.exclude, &settings.categorical})
      std::erase_if(*names,
                    [&](const std::string& name) { return derived_ && !derived_->contains(name); });
    Schema schema = Schema::fit(*table, rows, settings, pool, cluster);
    // Find out now, and not when saving, that a name cannot be stored.
    with_json_errors("column names and levels must be UTF-8", [&] { return Json(schema).dump(); });
    return schema;
  }

  bool is_mature(Row row) const {
    return horizons.gains.empty() || !std::isnan(horizons.gains.back()[row]);
  }

  void read_labels() {
    if (program::learns_horizons(model.program)) {
      horizons = HorizonGains::of(users_, options.target);
      std::vector<double> known(users_.rows());
      std::ranges::replace_copy_if(
          users_[options.target].numbers(), known.begin(), [](double y) { return std::isnan(y); },
          0.0);
      filled_.emplace().add_numbers(options.target, known);
      if (!options.weight.empty()) filled_->add(users_[options.weight]);
    }
    require(options.exposure.empty() || !program::is_network(model.program),
            "a network takes no exposure; poisson-tree, poisson and boost do");
    labels = Labels::of(filled_ ? *filled_ : users_, options.target, options.weight,
                        options.exposure, cluster);
  }

  void choose_splits(bool fits_every_fold) {
    const int count = model.program["training"]["folds"];
    const bool is_network = program::is_network(model.program);
    const Grouping users = Grouping::by(users_, options.id);
    if (users.has_repeats()) groups = users.of_row;
    if (!options.time.empty()) {
      by_time_ = time_split(users_[options.time], 0.2, options.gap, cluster);
      if (!options.id.empty()) keep_groups_apart(by_time_, users_[options.id], cluster);
      require(cluster.any(
                  std::ranges::any_of(by_time_.held_out, [&](Row row) { return is_mature(row); })),
              "none of the latest fifth of the users has completed the horizon of '",
              options.target, "', so they cannot judge it; leave out the split by time");
    } else if (count == 1 && !is_network) {
      splits = 0;
    } else {
      // A classifier needs payers in every part.
      folds_ = Folds::of_groups(users, count, options.seed, is_network ? Values() : labels.values,
                                cluster);
      if (fits_every_fold) splits = count;
    }
    rows = labels.counted(options.time.empty() ? all_rows(users_.rows()) : by_time_.train);
  }

  const Table& users_;
  std::optional<Table> filled_;
  std::optional<Table> derived_;
  std::optional<Folds> folds_;
  Split by_time_;
  bool is_cancelled_ = false;
};

}  // namespace baleen::detail
