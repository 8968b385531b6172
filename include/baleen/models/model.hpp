#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "baleen/data/events/user_table.hpp"
#include "baleen/data/horizons.hpp"
#include "baleen/models/file/model_file.hpp"
#include "baleen/models/predict.hpp"
#include "baleen/trees/contributions.hpp"

namespace baleen {

/// Any number of threads may score with one.
struct Model : FittedModel {
  Predictions predict(const Table& table, const PredictOptions& options = {}) const {
    return baleen::predict(*this, table, options);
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
    const std::optional<Table> made =
        derived_table(*this, table, {.threads = threads}, pool, flags);
    return baleen::contributions(Learned<TreeModel>{schema, learner()->stand_ins, *trees()},
                                 made ? *made : table, output, threads);
  }

  void save(const std::filesystem::path& path) const { write_model(*this).save(path); }
  static Model load(const std::filesystem::path& path) { return {Archive::load(path, read_model)}; }
};

}  // namespace baleen
