#pragma once

// Builds the network of a program. Its "network" section maps names to expressions, which may use
// each other in any order. Only those that an output needs are built.

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "baleen/models/program/expression.hpp"

namespace baleen::program {

class Definitions {
 public:
  Definitions(const Json& network, const NetworkInputs& inputs)
      : network_(network), inputs_(inputs) {
    const LabelSummary& labels = inputs.labels;
    const auto payers = static_cast<double>(labels.payers);
    const double payer_mean = labels.positive_total / payers;
    known_ = {
        {"numbers", inputs.numbers},
        {"y", inputs.y},
        {"pay_log_odds",
         Tensor(std::log((payers + 0.5) / (static_cast<double>(labels.rows) - payers + 0.5)))},
        {"payer_mean", Tensor(payer_mean / labels.unit)},
        {"log_deviation", Tensor(labels.log_deviation)},
        {"largest_label", Tensor(labels.largest / labels.unit)},
        {"whale_threshold", Tensor(labels.whale_threshold / labels.unit)},
    };
    for (const auto& [name, definition] : network.items()) {
      require(!known_.contains(name) && !blocks().contains(name), "the program defines '", name,
              "', which is built in");
    }
  }

  NamedTensors outputs() {
    require(network_.contains("loss"), "the program's network must define 'loss'");
    NamedTensors result{{"loss", output("loss")}};
    for (const std::string& name : kNetworkOutputs) {
      if (network_.contains(name)) result[name] = output(name);
    }
    return result;
  }

 private:
  static constexpr std::size_t kLongestChain = 64;

  Tensor output(const std::string& name) {
    try {
      return as_tensor(value_of(name));
    } catch (const Error& error) {
      fail("in the program's '", open_.empty() ? name : open_.back(), "': ", error.what());
    }
  }

  Value value_of(const std::string& name) {
    if (known_.contains(name)) return known_.at(name);
    if (blocks().contains(name)) return BlockName{name};
    require(network_.contains(name), "'", name, "' is not defined");
    require(std::ranges::count(open_, name) == 0, "'", name, "' is defined by itself");
    require(open_.size() < kLongestChain, "more than ", kLongestChain,
            " definitions rest on each other");
    open_.push_back(name);
    const Json& definition = network_.at(name);
    const Value value = Expression::read(
        definition.is_string() ? definition.get<std::string>() : definition.dump(),
        [this](const std::string& used) { return value_of(used); }, inputs_);
    open_.pop_back();
    return known_[name] = value;
  }

  const Json& network_;
  const NetworkInputs& inputs_;
  std::map<std::string, Value> known_;
  /// The definitions being read, the innermost last.
  std::vector<std::string> open_;
};

}  // namespace baleen::program
