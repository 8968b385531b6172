#pragma once

#include <string>
#include <vector>

#include "baleen/core/stopwatch.hpp"
#include "baleen/models/train.hpp"

namespace baleen {

/// For each row, what a model said of it that had not seen it. What the model lacks is empty.
struct OutOfFold {
  std::vector<double> ltv{};
  std::vector<double> pay_probability{};
  std::vector<double> whale_score{};
  std::vector<double> will_pay{};
  /// The mean time of one `train`.
  double seconds = 0;

  Scores scores() const { return {ltv, pay_probability, whale_score, will_pay}; }
};

/// The whole of `train`, with its own inner splits, oversampling and calibration, runs on each
/// fold's training rows alone.
inline OutOfFold cross_validate(const Table& table, const TrainOptions& options,
                                const Folds& folds) {
  require(folds.rows() == table.rows(), "the folds are of ", folds.rows(),
          " rows, but the table has ", table.rows());
  require(options.cluster->is_alone() && options.checkpoint.empty(),
          "cross-validation takes no cluster or checkpoint");
  const TrainOptions inner = ignoring_row_numbers(table, options);
  OutOfFold result;
  for (int fold = 0; fold < folds.count(); ++fold) {
    const Split split = folds.split(fold);
    const Table past = table.take(split.train);
    const Stopwatch watch;
    const Model model = train(past, inner);
    result.seconds += watch.seconds() / folds.count();
    const Predictions own = model.predict(table.take(split.held_out),
                                          {.threads = options.threads, .device = options.device});
    const auto place = [&](const std::vector<double>& values, std::vector<double>& all) {
      if (!values.empty()) all.resize(table.rows());
      for (std::size_t i = 0; i < values.size(); ++i) all[split.held_out[i]] = values[i];
    };
    place(own.ltv, result.ltv);
    place(own.pay_probability, result.pay_probability);
    place(own.whale_score, result.whale_score);
    place(own.will_pay, result.will_pay);
  }
  return result;
}

}  // namespace baleen
