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
    const auto rows = static_cast<double>(labels.rows),
               negative = static_cast<double>(labels.negative_rows);
    const double payer_mean = labels.positive_total / payers;
    known_ = {
        {"true", Tensor(1)},
        {"false", Tensor(0)},
        {"numbers", inputs.numbers},
        {"y", inputs.y},
        {"pay_log_odds", Tensor(std::log((payers + 0.5) / (rows - payers + 0.5)))},
        {"payer_count", Tensor(payers)},
        {"negative_count", Tensor(negative)},
        {"payer_mean", Tensor(payer_mean / labels.unit)},
        {"log_deviation", Tensor(labels.log_deviation)},
        {"largest_label", Tensor(labels.largest / labels.unit)},
        {"whale_threshold", Tensor(labels.whale_threshold / labels.unit)},
        {"negative_log_odds", Tensor(std::log((negative + 0.5) / (rows - negative + 0.5)))},
        {"negative_mean",
         Tensor(negative == 0 ? 1 : -labels.negative_total / negative / labels.unit)},
        {"label_mean", Tensor(labels.mean() / labels.unit)},
        {"label_size",
         Tensor((labels.positive_total - labels.negative_total) / rows / labels.unit)},
        {"label_deviation", Tensor(std::max(labels.deviation / labels.unit, 1e-3))},
        {"data_width", Tensor(rows < 100'000     ? 16
                              : rows < 1'000'000 ? 32
                                                 : 64)},
    };
    if (inputs.days) known_.emplace("days", *inputs.days);
    if (inputs.purchases) known_.emplace("purchases", *inputs.purchases);
    for (const auto& [name, value] : inputs.named)
      require(!blocks().contains(name) && known_.emplace(name, value).second, "a part is named '",
              name, "', which is built in");
    for (const auto& [name, definition] : network.items()) {
      require(!known_.contains(name) && !blocks().contains(name), "the program defines '", name,
              "', which is built in");
    }
  }

  NamedTensors outputs() {
    NamedTensors result;
    if (network_.contains("loss")) result["loss"] = output("loss");
    for (const std::string& name : kNetworkOutputs) {
      if (!network_.contains(name)) continue;
      const Tensor value = output(name);
      const bool is_off = baleen::detail::is_scalar_constant(value) && value.values()[0] == 0;
      if (!is_off) result[name] = value;
    }
    return result;
  }

 private:
  static constexpr std::size_t kLongestChain = 64;
  static constexpr int kMostRebuilt = 256;

  Tensor output(const std::string& name) {
    try {
      return as_tensor(value_of(name));
    } catch (const MissingInput&) {
      throw;
    } catch (const OverLimit&) {
      throw;
    } catch (const Error& error) {
      fail("in the program's '", open_.empty() ? name : open_.back(), "': ", error.what());
    }
  }

  struct MissingInput : Error {
    using Error::Error;
  };

  /// Explains a name that other tables would offer.
  static void refuse_if_input(const std::string& name) {
    if (name == "days")
      throw MissingInput(
          "this model needs a daily series, and the table has none: columns name_d1 ... name_dN, "
          "with N at least 3; of a log, ask for them with --days");
    if (name == "purchases")
      throw MissingInput(
          "this model needs a sequence of purchases, and the table has none: columns name_s1 ... "
          "name_sN, the latest first; of a log, ask for them with --sequence");
  }

  Value value_of(const std::string& name, bool anew = false) {
    if (!anew && known_.contains(name)) return known_.at(name);
    if (blocks().contains(name)) return BlockName{name};
    if (!network_.contains(name) && !anew) refuse_if_input(name);
    require(network_.contains(name), "'", name,
            anew ? "()' needs a definition to build anew" : "' is not defined");
    require(!anew || ++rebuilt_ <= kMostRebuilt, "definitions are built anew more than ",
            kMostRebuilt, " times");
    require(!std::ranges::contains(open_, name), "'", name, "' is defined by itself");
    require(open_.size() < kLongestChain, "more than ", kLongestChain,
            " definitions rest on each other");
    open_.push_back(name);
    const Json& definition = network_.at(name);
    const Value value = Expression::read(
        definition.is_string() ? definition.get<std::string>() : definition.dump(),
        [this](const std::string& used, Expression::Use use) {
          return value_of(used, use == Expression::Use::kAnew);
        },
        inputs_);
    open_.pop_back();
    return anew ? value : known_[name] = value;
  }

  const Json& network_;
  const NetworkInputs& inputs_;
  std::map<std::string, Value> known_;
  /// The definitions being read, the innermost last.
  std::vector<std::string> open_;
  int rebuilt_ = 0;
};

}  // namespace baleen::program
