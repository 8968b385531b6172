#pragma once

#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "baleen/eval/comparison.hpp"
#include "baleen/search/result.hpp"

namespace baleen::cli {

/// How many rows carry each flag, by the flag's name.
using FlagCounts = std::vector<std::pair<std::string, std::size_t>>;

using NamedEvaluations = std::vector<std::pair<std::string, Evaluation>>;

/// The headline metrics of models on one table, side by side.
void print_metrics(std::ostream& out, const NamedEvaluations& models);

/// The decile table, and the whales found at each level.
void print_details(std::ostream& out, const Evaluation& evaluation);

void print_json(std::ostream& out, const Evaluation& evaluation, const FlagCounts& flags);

/// Each metric of each model with its interval, then the differences from the first model.
void print_comparison(std::ostream& out, const Comparison& comparison);

void print_json(std::ostream& out, const Comparison& comparison);

/// The Pareto front, and the verdict of the test rows.
void print_search(std::ostream& out, const search::Findings& found);

void print_json(std::ostream& out, const search::Findings& found);

/// A number with so many decimals, or "undefined".
std::string fixed(Metric value, int decimals);

}  // namespace baleen::cli
