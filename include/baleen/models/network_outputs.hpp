#pragma once

// The outputs that a model keeps of a network. network_contract.hpp says what each means.

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "baleen/core/rows.hpp"
#include "baleen/models/file/graph_file.hpp"

namespace baleen {

inline const std::vector<std::string> kNetworkOutputs{
    "ltv",      "pay_probability", "negative_probability", "low_quantile",
    "gains",    "whale_score",     "whale_given_payer",    "sigma",
    "embedding"};

/// Checks the outputs that a model keeps: everything but the loss.
inline void check_outputs(const NamedTensors& outputs, std::size_t horizons, bool has_policy) {
  require(
      !has_policy || (outputs.contains("low_quantile") && outputs.contains("negative_probability")),
      "an output policy needs the network's 'low_quantile' and 'negative_probability'");
  require(
      std::cmp_equal(outputs.contains("gains") ? outputs.at("gains").shape().size() : 0, horizons),
      "the network's 'gains' must be one number for each of the ", horizons,
      " horizons that it learns");
  require(outputs.contains("ltv"), "the network must give 'ltv'");
  for (const auto& [name, output] : outputs) {
    require(std::ranges::contains(kNetworkOutputs, name), "the network gives '", name,
            "', which is none of: loss, ", listed(kNetworkOutputs));
    require(output.shape().batched() &&
                (name == "embedding" || name == "gains" || output.shape().size() == 1),
            "the network's '", name, "' must be one number for each user, not ", output.shape());
    for (const Tensor& x : graph::in_order({output})) {
      const std::string& field = x.node()->name;
      require(field != "y" && field != "y_gains" && field != "completed", "the network's '", name,
              "' reads the label");
      require(!graph::reads_other_rows(*x.node()), "the network's '", name,
              "' depends on the other rows of the batch");
    }
  }
}

/// Checks the values of one output, and turns amounts into money.
class OutputReader {
 public:
  OutputReader(const std::string& name, const Tensor& output, double unit)
      : name_(name),
        width_(output.shape().size()),
        is_amount_(name == "ltv" || name == "low_quantile" || name == "gains"),
        is_chance_(name.ends_with("_probability")),
        unit_(is_amount_ ? unit : 1) {}

  void read(const float* values, std::span<const Row> rows, double* to) const {
    for (std::size_t i = 0; i < rows.size() * width_; ++i) {
      // An infinite amount will meet the bounds.
      if (is_amount_ ? std::isnan(values[i]) : !std::isfinite(values[i]))
        fail("the network's '", name_, "' is ", values[i], " in row ", rows[i / width_] + 1);
      if (is_chance_ && (values[i] < 0 || values[i] > 1.001F))
        fail("the network's '", name_, "' must lie between 0 and 1, not at ", values[i]);
      to[i] = values[i] * unit_;
    }
  }

 private:
  std::string name_;
  std::size_t width_;
  bool is_amount_;
  bool is_chance_;
  double unit_;
};

}  // namespace baleen
