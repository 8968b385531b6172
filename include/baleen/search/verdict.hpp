#pragma once

// The one use of the sealed rows: the winner beside the simple baseline.

#include <algorithm>
#include <string>
#include <vector>

#include "baleen/search/evaluator.hpp"
#include "baleen/search/result.hpp"

namespace baleen::search {

/// `early-spend` on the column `spend`, or else on the one that ranks the training rows best. Where
/// that cannot be fitted, everyone gets the mean label.
inline std::pair<std::string, std::vector<double>> baseline_scores(const Table& open,
                                                                   const Table& test,
                                                                   const Data& data) {
  const std::vector<NumberProfile>& numbers = data.profile.numbers;
  auto column = std::ranges::find(numbers, "spend", &NumberProfile::name);
  if (column == numbers.end()) column = std::ranges::max_element(numbers, {}, &NumberProfile::gini);
  TrainOptions options = data.options;
  try {
    require(column != numbers.end(), "there is no column of numbers");
    options.program = {{"base", "early-spend"}, {"multiplier", {{"column", column->name}}}};
    return {message("'", column->name, "' times a multiplier"),
            train(open, options).predict(test, {.threads = options.threads}).ltv};
  } catch (const Error&) {
    const Labels labels = Labels::of(open, options.target, options.weight, {});
    return {"the mean label", std::vector(test.rows(), labels.mean(all_rows(open.rows())))};
  }
}

/// The winner has learned from the `open` rows, and so does the baseline.
inline Verdict judge(const Model& winner, const Table& open, const Table& test, const Data& data) {
  const TrainOptions& options = data.options;
  const std::vector<double> own =
      winner.predict(test, {.threads = options.threads, .device = options.device}).ltv;
  const auto [name, simple] = baseline_scores(open, test, data);
  ThreadPool pool(options.threads);
  const std::vector<Estimates> estimates =
      paired_bootstrap(test[options.target].numbers(), {{simple}, {own}},
                       Grouping::by(test, options.id), {.seed = options.seed}, pool);
  return {test.rows(), name, estimates[0], estimates[1]};
}

}  // namespace baleen::search
