#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "baleen/core/memo.hpp"
#include "baleen/data/events/recipe.hpp"
#include "baleen/models/network_contract.hpp"
#include "baleen/models/program/program.hpp"
#include "baleen/models/training/limits.hpp"

namespace baleen {

struct TrainProgress {
  /// Which of the fits, counted from 1.
  int member = 0;
  int members = 0;
  /// A learner that is not a network sets only `done`.
  Progress fit;
};

struct TrainOptions {
  std::string target{};
  /// Never a feature. Rows with one id stay on one side of each inner split.
  std::string id{};
  /// How much each row counts in training and calibration. Not a feature.
  std::string weight{};
  /// The time, or other size, over which the target was counted. It is not a feature, and the model
  /// needs it to predict.
  std::string exposure{};
  std::vector<std::string> ignore{};
  /// Columns of numbers that name categories.
  std::vector<std::string> categorical{};
  /// A preset, or the path of a .json program. If empty, it is "auto"; or "boost" with a `loss` or
  /// an exposure, and "ziln" with a `network`.
  std::string model{};
  /// A program to use in place of `model`.
  Json program{};
  /// A network of your own, in place of the program's.
  NetworkBuilder network{};
  /// An objective of your own, for a program that boosts. It must estimate the label's mean or,
  /// with the logistic link, the chance of paying.
  CustomLoss loss{};
  /// Changes to the program, each "name=value".
  std::vector<std::string> settings{};
  /// How the table was made from a log. The model keeps it, to score other logs.
  std::optional<Recipe> recipe{};
  /// The label from which a user is a whale; 0 chooses it from the data.
  double whale_threshold = 0;
  /// If given, the latest fifth of the rows by this column is held out, in place of random folds,
  /// and training stops `gap` before it. The column is not a feature.
  std::string time{};
  double gap = 0;
  std::uint64_t seed = 0;
  /// 0 uses every processor. The model does not depend on it.
  int threads = 0;
  /// Null is the CPU; baleen::cuda() gives a GPU, where a network's folds train side by side.
  std::shared_ptr<Device> device{};
  /// Returning false makes `train` throw.
  std::function<bool(const TrainProgress&)> progress{};
  /// A fit that could take more throws OverLimit before it starts.
  FitCost limit = FitCost::unlimited();
  /// Its ranks each pass their own rows, and all get the model of all the rows.
  const Cluster* cluster = &kAlone;
  /// A file in which networks and boosting record their progress, at most once in so many seconds.
  /// Training resumes from it. Delete it once the model is saved.
  std::filesystem::path checkpoint{};
  double checkpoint_seconds = 60;
  /// Keeps encoded columns and trained parts for later calls. They may differ only in their
  /// programs, or in tables of different lengths.
  Memo* memo = nullptr;
};

/// For training on some of a table's rows, which no longer show that a column merely numbers them.
inline TrainOptions ignoring_row_numbers(const Table& table, TrainOptions options) {
  for (const Column& column : table.columns()) {
    const bool is_named = std::ranges::contains(options.categorical, column.name());
    if (column.is_numeric() && !is_named && Schema::counts_rows(column.numbers(), *options.cluster))
      options.ignore.push_back(column.name());
  }
  return options;
}

/// The program that `options` ask for, with every setting filled in.
inline Json program_of(const TrainOptions& options) {
  const bool boosts = options.loss.slope || !options.exposure.empty();
  const std::string usual = options.network ? "ziln" : boosts ? "boost" : "auto";
  Json result = options.program.is_null()
                    ? program::find(options.model.empty() ? usual : options.model)
                    : program::completed(options.program);
  require(!options.network || program::is_network(result),
          "a network of your own needs a network's program");
  require(!options.loss.slope || result.contains("boost"),
          "a loss of your own needs a program that boosts");
  if (options.network) result.update({{"name", "custom"}, {"network", Json::object()}});
  if (options.loss.slope) result["name"] = "custom";
  for (const std::string& setting : options.settings) program::set(result, setting);
  return result;
}

}  // namespace baleen
