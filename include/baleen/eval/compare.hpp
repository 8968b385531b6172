#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "baleen/eval/comparison.hpp"
#include "baleen/eval/cross_validation.hpp"

namespace baleen {

struct CompareOptions {
  /// Presets or .json programs. The others are measured against the first.
  std::vector<std::string> models;
  int folds = 5;
  int resamples = 1000;
  /// Called as each model starts.
  std::function<void(const std::string&)> on_start{};
};

/// `shared` for each model, where a setting goes to every model that has it.
inline std::vector<TrainOptions> contenders(const TrainOptions& shared,
                                            const std::vector<std::string>& models) {
  require(!models.empty(), "there are no models to compare");
  require(shared.time.empty(), "models are compared on random folds, not by time");
  std::vector<TrainOptions> result;
  std::vector<std::string> unused = shared.settings;
  for (const std::string& model : models) {
    const Json found = program::find(model);
    TrainOptions& own = result.emplace_back(shared);
    own.model = model;
    own.program = Json();
    std::erase_if(own.settings,
                  [&](const std::string& each) { return !program::has_setting(found, each); });
    std::erase_if(unused,
                  [&](const std::string& each) { return program::has_setting(found, each); });
    program_of(own);
  }
  require(unused.empty(), "none of the models has the setting ", listed(unused));
  return result;
}

/// Cross-validates each model on the same folds, which spread payers evenly and keep an id's rows
/// together, and measures the pooled out-of-fold scores with 95% intervals.
inline Comparison compare(const Table& table, const TrainOptions& shared,
                          const CompareOptions& options) {
  if (const auto mature = without_young_users(table, shared.target))
    return compare(*mature, shared, options);
  const std::vector<TrainOptions> all = contenders(shared, options.models);
  // Errors here name rows of the whole table; inside a fold they would not.
  Labels::of(table, shared.target, shared.weight, shared.exposure);
  const Values labels = table[shared.target].numbers();
  const Grouping groups = Grouping::by(table, shared.id);
  const Folds folds = Folds::of_groups(groups, options.folds, shared.seed, labels);
  std::vector<OutOfFold> predictions;
  for (const TrainOptions& each : all) {
    if (options.on_start) options.on_start(each.model);
    try {
      predictions.push_back(cross_validate(table, each, folds));
    } catch (const Error& error) {
      fail(each.model, ", on the training rows of a fold: ", error.what());
    }
  }
  std::vector<Scores> scores(all.size());
  std::ranges::transform(predictions, scores.begin(), &OutOfFold::scores);
  ThreadPool pool(shared.threads);
  const std::vector<Estimates> estimates = paired_bootstrap(
      labels, scores, groups, {.resamples = options.resamples, .seed = shared.seed}, pool);
  Comparison result{
      table.rows(),
      static_cast<std::size_t>(std::ranges::count_if(labels, [](double y) { return y > 0; })),
      options.folds};
  for (std::size_t i = 0; i < all.size(); ++i)
    result.entries.push_back({all[i].model, predictions[i].seconds, estimates[i]});
  return result;
}

}  // namespace baleen
