#pragma once

// What training does for every kind of model: it checks the table, chooses the inner splits and the
// features, and calibrates on held-out predictions.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "baleen/data/splits.hpp"
#include "baleen/metrics/leaks.hpp"
#include "baleen/models/model.hpp"
#include "baleen/models/training/options.hpp"

namespace baleen::detail {

class TrainingSetup {
 public:
  TrainingSetup(const Table& users, const TrainOptions& given)
      : table(users), options(given), pool(given.threads) {
    require(table.rows() >= kFewestRows, "training needs at least ", kFewestRows,
            " rows, but the table has ", table.rows());
    require(options.gap == 0 || !options.time.empty(), "a gap needs a time column");
    for (const std::string& other : {options.id, options.weight, options.exposure})
      require(other != options.target,
              "the target cannot also be the id, the weight or the exposure");
    labels = Labels::of(table, options.target, options.weight, options.exposure);
    model.program = program_of(options);
    model.target = options.target;
    model.id = options.id;
    model.exposure = options.exposure;
    model.recipe = options.recipe;
    choose_splits();
    model.labels = LabelSummary::of(table[options.target], rows, options.whale_threshold);
    choose_features();
  }

  /// Without the rows of weight 0.
  Split split(int index) const {
    Split result = folds_ ? folds_->split(index) : by_time_;
    result = {labels.counted(std::move(result.train)), labels.counted(std::move(result.held_out))};
    require(!result.train.empty() && !result.held_out.empty(),
            "too few rows have a weight above 0 to fill the folds");
    return result;
  }

  void report(int member, int members, const Progress& fit) const {
    require(!options.progress || options.progress({member + 1, members, fit}),
            "training was cancelled");
  }

  /// Matches the signed total, so refunds lower every score although no score may be negative.
  void calibrate(std::span<const Row> held_out, Values predictions, bool match_total,
                 const Sorter& sort) {
    const std::vector<double> actual = picked(table[options.target].numbers(), held_out);
    model.held_out.rows = held_out.size();
    model.held_out.gini = gini({actual, sort}, {predictions, sort}).value_or(0);
    if (!match_total) return;
    const Values weights = options.weight.empty() ? Values() : table[options.weight].numbers();
    ErrorSums totals;
    for (std::size_t i = 0; i < held_out.size(); ++i) {
      const double weight = weights.empty() ? 1 : weights[held_out[i]];
      totals.add(weight * actual[i], weight * predictions[i]);
    }
    require(totals.actual > 0 && totals.predicted > 0, "cannot calibrate: on held-out rows '",
            options.target, "' adds up to ", totals.actual, " and the predictions to ",
            totals.predicted,
            ", but both must be above 0; the setting match_total=false skips calibration");
    model.calibration = totals.actual / totals.predicted;
  }

  const Table& table;
  const TrainOptions& options;
  ThreadPool pool;
  Labels labels;
  Model model;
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

  void choose_splits() {
    const int count = model.program["training"]["folds"];
    const bool is_network = program::is_network(model.program);
    const Grouping users = Grouping::by(table, options.id);
    if (users.has_repeats()) groups = users.of_row;
    if (!options.time.empty()) {
      by_time_ = time_split(table[options.time], 0.2, options.gap);
      if (!options.id.empty()) keep_groups_apart(by_time_, table[options.id]);
    } else if (count == 1 && !is_network) {
      splits = 0;
    } else {
      // A classifier needs payers in every part.
      folds_ = Folds::of_groups(users, count, options.seed, is_network ? Values() : labels.values);
      if (table.rows() <= kMostRowsForAllFolds) splits = count;
    }
    rows = labels.counted(options.time.empty() ? all_rows(table.rows()) : by_time_.train);
  }

  void choose_features() {
    SchemaOptions settings{options.ignore, options.categorical,
                           model.program["features"]["min_level_rows"]};
    settings.keeps_missing = model.program.contains("poisson_tree");
    for (const std::string& name :
         {options.target, options.id, options.weight, options.exposure, options.time}) {
      if (!name.empty()) settings.exclude.push_back(name);
    }
    model.schema = Schema::fit(table, rows, settings, pool);
    // Find out now, and not when saving, that a name cannot be stored.
    with_json_errors("column names and levels must be UTF-8",
                     [&] { return Json(model.schema).dump(); });
    model.suspected_leaks =
        suspected_leaks({model.schema, model.schema.read(table), labels, rows, {}, pool});
  }

  std::optional<Folds> folds_;
  Split by_time_;
};

}  // namespace baleen::detail
