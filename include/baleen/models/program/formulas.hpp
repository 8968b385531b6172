#pragma once

// Features that are expressions over a row's own numbers.

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "baleen/data/schema.hpp"
#include "baleen/models/program/expression.hpp"
#include "baleen/tensor/evaluate.hpp"

namespace baleen::program {

/// From a name to an expression.
using Formulas = std::map<std::string, std::string>;

inline constexpr std::size_t kMostFormulas = 64;

/// It is missing where a number that it reads is, and where it is not finite.
inline std::vector<double> formula_values(const std::string& text, const Schema& schema,
                                          const Inputs& inputs, ThreadPool& pool) {
  static const Names functions{"abs",  "clamp",   "exp",  "log",    "log1p", "max",  "min",
                               "relu", "sigmoid", "sqrt", "square", "tanh",  "where"};
  Dataset data;
  std::vector<bool> has_gap(inputs.rows);
  const auto lookup = [&](const std::string& name, Expression::Use use) -> Value {
    if (use != Expression::Use::kValue) {
      require(std::ranges::count(functions, name) > 0, "'", name,
              "' is none of the functions: ", listed(functions));
      return BlockName{name};
    }
    const auto found = std::ranges::find_if(schema.numbers, [&](const NumberFeature& feature) {
      return schema.find(name) >= 0 ? feature.name == name
                                    : name_key(feature.name) == name_key(name);
    });
    require(found != schema.numbers.end(), "'", name, "' is not among the numeric features");
    if (!data.contains(found->name)) {
      const std::span<const double> given = inputs.numbers[found - schema.numbers.begin()];
      Floats values(inputs.rows);
      for (std::size_t row = 0; row < inputs.rows; ++row) {
        has_gap[row] = has_gap[row] || std::isnan(given[row]);
        if (!has_gap[row]) values[row] = static_cast<float>(std::clamp(given[row], -1e38, 1e38));
      }
      data.add_numbers(found->name, std::move(values));
    }
    return graph::input(found->name, 1, false);
  };
  const Tensor result = as_tensor(Expression::read(text, lookup, {}));
  require(result.shape().batched(), "it reads no column");
  const std::vector<float> computed = evaluate({result}, data, all_rows(inputs.rows), pool)[0];
  std::vector<double> values(inputs.rows);
  for (std::size_t row = 0; row < inputs.rows; ++row)
    values[row] = has_gap[row] || !std::isfinite(computed[row]) ? kMissing : computed[row];
  return values;
}

inline void add_formulas(const Formulas& formulas, const Schema& schema, const Inputs& inputs,
                         ThreadPool& pool, Table& to) {
  require(formulas.size() <= kMostFormulas, "a program has at most ", kMostFormulas, " formulas");
  for (const auto& [name, text] : formulas) {
    try {
      to.add(Column::of_numbers("formula: " + name, formula_values(text, schema, inputs, pool)));
    } catch (const Error& error) {
      fail("in the formula '", name, "': ", error.what());
    }
  }
}

}  // namespace baleen::program
