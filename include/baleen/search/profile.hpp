#pragma once

// What agents know of the data: names and statistics of the training rows, and no value of any row.

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "baleen/data/splits.hpp"
#include "baleen/data/steps.hpp"
#include "baleen/metrics/ordering.hpp"
#include "baleen/models/json.hpp"
#include "baleen/models/labels.hpp"

namespace baleen::search {

struct NumberProfile {
  std::string name;
  /// Of this column alone, as a score.
  double gini = 0;
  double missing_share = 0;
  double zero_share = 0;
};

struct CategoryProfile {
  std::string name;
  int levels = 0;
};

struct Profile {
  std::size_t rows = 0;
  double payer_share = 0;
  double negative_share = 0;
  /// Of the payers' log amounts.
  double log_deviation = 0;
  /// The steps of each sequence; 0 if there is none.
  int days = 0;
  int purchases = 0;
  bool has_exposure = false;
  /// From the largest Gini in size.
  std::vector<NumberProfile> numbers{};
  std::vector<CategoryProfile> categories{};

  static Profile of(const Table& table, const Schema& schema, const LabelSummary& labels,
                    const std::string& target, ThreadPool& pool) {
    constexpr std::size_t kMostRows = 50000, kMostSteps = 1000;
    const auto rows = static_cast<double>(labels.rows);
    Profile profile{.rows = labels.rows,
                    .payer_share = static_cast<double>(labels.payers) / rows,
                    .negative_share = static_cast<double>(labels.negative_rows) / rows,
                    .log_deviation = labels.log_deviation,
                    .days = StepEncoder::of_days(schema, kMostSteps).steps(),
                    .purchases = StepEncoder::of_purchases(schema, kMostSteps).steps()};
    const Rows some = some_rows(all_rows(table.rows()), kMostRows);
    const Inputs inputs = schema.read(table);
    const std::vector<double> y = picked(table[target].numbers(), some);
    const Ranked by_label(y);
    profile.numbers.resize(schema.numbers.size());
    pool.run(static_cast<int>(schema.numbers.size()), [&](int i, int /*thread*/) {
      std::vector<double> values = picked(inputs.numbers[i], some);
      double missing = 0, zeros = 0;
      for (double& value : values) {
        zeros += value == 0 ? 1 : 0;
        if (!std::isfinite(value)) ++missing, value = 0;
      }
      const auto count = static_cast<double>(values.size());
      profile.numbers[i] = {schema.numbers[i].name, gini(by_label, values).value_or(0),
                            missing / count, zeros / count};
    });
    std::ranges::stable_sort(profile.numbers, {},
                             [](const NumberProfile& each) { return -std::abs(each.gini); });
    for (const CategoryFeature& feature : schema.categories)
      profile.categories.push_back({feature.name, feature.id_count() - 1});
    return profile;
  }
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NumberProfile, name, gini, missing_share, zero_share)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CategoryProfile, name, levels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Profile, rows, payer_share, negative_share, log_deviation, days,
                                   purchases, has_exposure, numbers, categories)

}  // namespace baleen::search
