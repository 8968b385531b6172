#pragma once

// Reads the formulas of a program's features.

#include <algorithm>
#include <map>
#include <string>

#include "baleen/models/formula.hpp"
#include "baleen/models/program/expression.hpp"

namespace baleen::program {

inline Formula read_formula(const std::string& text, const Schema& schema) {
  static const Names functions{"abs",  "clamp",   "exp",  "log",    "log1p", "max",  "min",
                               "relu", "sigmoid", "sqrt", "square", "tanh",  "where"};
  const auto lookup = [&](const std::string& name, Expression::Use use) -> Value {
    if (use != Expression::Use::kValue) {
      require(std::ranges::contains(functions, name), "'", name,
              "' is none of the functions: ", listed(functions));
      return BlockName{name};
    }
    const bool is_exact = schema.find(name) >= 0;
    const auto found = std::ranges::find_if(schema.numbers, [&](const NumberFeature& feature) {
      return is_exact ? feature.name == name : name_key(feature.name) == name_key(name);
    });
    require(found != schema.numbers.end(), "'", name, "' is not among the numeric features");
    return graph::input(found->name, 1, false);
  };
  return {as_tensor(Expression::read(text, lookup, {})), schema};
}

/// `texts` maps each name to an expression.
inline std::map<std::string, Formula> read_formulas(const Json& texts, const Schema& schema) {
  require(texts.size() <= kMostFormulas, "a program has at most ", kMostFormulas, " formulas");
  std::map<std::string, Formula> formulas;
  for (const auto& [name, text] : texts.items()) {
    try {
      formulas.emplace(name, read_formula(text, schema));
    } catch (const Error& error) {
      fail("in the formula '", name, "': ", error.what());
    }
  }
  return formulas;
}

}  // namespace baleen::program
