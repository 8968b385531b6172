#pragma once

// A feature that is an expression over a row's own numbers.

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "baleen/data/schema.hpp"
#include "baleen/tensor/evaluate.hpp"

namespace baleen {

inline constexpr std::size_t kMostFormulas = 64;

/// It is missing where a number that it reads is, and where it is not finite.
struct Formula {
  /// Its inputs are named for features.
  Tensor value;
  std::vector<int> features{};

  Formula(Tensor graph, const Schema& schema) : value(std::move(graph)) {
    require(value.shape() == Shape{kBatch, 1}, "it reads no column");
    for (const Tensor& x : graph::in_order({value})) {
      require(!graph::reads_other_rows(*x.node()), "it reads other rows");
      if (x.node()->kind != Kind::kInput) continue;
      const int feature = schema.find(x.node()->name);
      require(feature >= 0 && !schema.is_category(feature), "'", x.node()->name,
              "' is not among the numeric features");
      if (!std::ranges::contains(features, feature)) features.push_back(feature);
    }
  }

  static std::string column(const std::string& name) { return "formula: " + name; }

  static void write_field(std::span<const double> values, float* to) {
    std::ranges::transform(values, to,
                           [](double x) { return std::isnan(x) ? 0 : std::clamp(x, -1e38, 1e38); });
  }

  /// From what the graph computed.
  void write(const Inputs& inputs, const float* computed, double* to) const {
    for (std::size_t row = 0; row < inputs.rows; ++row) {
      const auto is_missing = [&](int feature) { return std::isnan(inputs.numbers[feature][row]); };
      to[row] = std::ranges::any_of(features, is_missing) || !std::isfinite(computed[row])
                    ? kMissing
                    : computed[row];
    }
  }

  std::vector<double> values(const Schema& schema, const Inputs& inputs, ThreadPool& pool) const {
    Dataset data;
    for (const int feature : features) {
      Floats field(inputs.rows);
      write_field(inputs.numbers[feature], field.data());
      data.add_numbers(schema.name(feature), std::move(field));
    }
    std::vector<double> result(inputs.rows);
    write(inputs, evaluate({value}, data, all_rows(inputs.rows), pool)[0].data(), result.data());
    return result;
  }
};

}  // namespace baleen
