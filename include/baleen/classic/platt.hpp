#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "baleen/classic/linear.hpp"
#include "baleen/classic/platt_scale.hpp"

namespace baleen {

/// On held-out rows it also undoes oversampling, which a shift of the prior would not: a forest
/// tells new rows from real ones. Scores are decision values or log odds. `weights` may be empty.
inline PlattScale fit_platt(std::span<const double> scores, std::span<const double> labels,
                            std::span<const double> weights = {}) {
  Table table;
  table.add_numbers("score", scores).add_numbers("label", labels);
  if (!weights.empty()) table.add_numbers("weight", weights);
  const Task task{.target = "label", .weight = weights.empty() ? "" : "weight", .threads = 1};
  const Labels given = Labels::of(table, task.target, task.weight, "");
  const Rows rows = task.training_rows(given);
  const double pay = given.classes(rows).mean(rows);
  // Scores that say nothing, or the opposite, keep their order and little else.
  constexpr double kFlat = 1e-6;
  const PlattScale flat{kFlat, std::log(pay / (1 - pay))};
  if (std::ranges::all_of(rows, [&](Row row) { return scores[row] == scores[rows[0]]; }))
    return flat;

  const LinearModel line =
      learn(table, task, LinearOptions{Regression::kLogistic, given.mean_weight(rows)}).model;
  const NumberScale& scale = line.encoder.scales[0];
  const double slope = line.coefficients[0] / scale.deviation;
  return slope > kFlat ? PlattScale{slope, line.intercept() - slope * scale.mean} : flat;
}

}  // namespace baleen
