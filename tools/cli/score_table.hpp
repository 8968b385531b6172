#pragma once

// The columns that `predict` writes.

#include <array>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "baleen/data/table.hpp"
#include "baleen/models/model.hpp"
#include "report.hpp"

namespace baleen::cli {

inline constexpr std::array<std::pair<RowFlag, const char*>, 5> kFlagNames{
    {{kPooledLevel, "rare_or_unseen_level"},
     {kExtremeNumber, "extreme_number"},
     {kMissingNumber, "missing_number"},
     {kCapped, "capped"},
     {kYoungUser, "young_user"}}};

inline FlagCounts count_flags(const Predictions& predictions) {
  FlagCounts counts;
  for (const auto& [flag, name] : kFlagNames) counts.emplace_back(name, predictions.count(flag));
  return counts;
}

inline Table score_table(const Column& ids, const Predictions& predictions,
                         const std::vector<double>& quantiles) {
  Table scores({ids});
  const auto add = [&](const std::string& name, const auto& value_of) {
    std::vector<double> values(ids.size());
    for (std::size_t row = 0; row < values.size(); ++row) values[row] = value_of(row);
    scores.add(Column::of_numbers(name, std::move(values)));
  };
  scores.add_numbers("predicted_ltv", predictions.ltv);
  for (const auto& [label, values] : predictions.earlier_ltv)
    scores.add_numbers("predicted_ltv" + name_key(label).substr(name_key(label).rfind("_by_")),
                       values);
  for (const auto& [name, part] : Predictions::named_parts()) {
    if (part != &Predictions::ltv && !(predictions.*part).empty())
      scores.add_numbers(name, predictions.*part);
  }
  for (const double level : std::set(quantiles.begin(), quantiles.end())) {
    if (predictions.distribution.empty()) break;
    add(message("ltv_q", 100 * level),
        [&](std::size_t row) { return predictions.distribution[row].quantile(level); });
  }
  Column flags = Column::of_categories("flags");
  for (const std::uint8_t row : predictions.flags) {
    std::string text;
    for (const auto& [flag, name] : kFlagNames) {
      if ((row & flag) != 0) text.append(text.empty() ? "" : " ").append(name);
    }
    flags.append(text);
  }
  scores.add(std::move(flags));
  const std::size_t width = predictions.embedding_width;
  for (std::size_t i = 0; i < width; ++i) {
    add(message("embedding_", i + 1),
        [&](std::size_t row) { return predictions.embedding[row * width + i]; });
  }
  return scores;
}

inline void add_contributions(Table& scores, const Model& model, const Table& users, int threads) {
  const int outputs = model.trees()->sum().outputs();
  for (int output = 0; output < outputs; ++output) {
    const std::string stem = outputs == 1 ? "" : std::array{"pay_", "mu_", "sigma_"}[output];
    Outputs columns = model.contributions(users, output, threads);
    scores.add(Column::of_numbers(stem + "baseline", std::move(columns.back())));
    for (int feature = 0; feature < model.schema.size(); ++feature)
      scores.add(Column::of_numbers(stem + "from_" + model.schema.name(feature),
                                    std::move(columns[feature])));
  }
}

}  // namespace baleen::cli
