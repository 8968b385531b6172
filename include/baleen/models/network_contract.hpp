#pragma once

// The contract between `train` and a network, whether a program's or the user's own.

#include <functional>
#include <string>
#include <vector>

#include "baleen/models/file/graph_file.hpp"
#include "baleen/models/labels.hpp"

namespace baleen {

struct NetworkInputs {
  /// [batch, n]: scaled numbers.
  Tensor numbers;
  /// [batch, fields]: ids, of which column i has id_counts[i].
  Tensor categories;
  std::vector<int> id_counts;
  /// [batch, 1]: the label over labels.unit. It may be negative.
  Tensor y;
  LabelSummary labels;
};

/// Builds a network with fresh weights, and returns by name:
///   loss               for each row, or already averaged (required)
///   ltv                the expected label, in the units of y (required)
///   pay_probability, whale_score, whale_given_payer
///   sigma              the deviation of a payer's ln y; with pay_probability it gives quantiles
///   embedding          a vector for each user
using NetworkBuilder = std::function<NamedTensors(const NetworkInputs&)>;

inline const std::vector<std::string> kNetworkOutputs{
    "ltv", "pay_probability", "whale_score", "whale_given_payer", "sigma", "embedding"};

/// Checks the outputs that a model keeps: everything but the loss.
inline void check_outputs(const NamedTensors& outputs) {
  require(outputs.contains("ltv"), "the network must give 'ltv'");
  for (const auto& [name, output] : outputs) {
    require(std::ranges::count(kNetworkOutputs, name) > 0, "the network gives '", name,
            "', which is none of: loss, ", listed(kNetworkOutputs));
    require(output.shape().batched() && (name == "embedding" || output.shape().size() == 1),
            "the network's '", name, "' must be one number for each user, not ", output.shape());
    for (const Tensor& x : graph::in_order({output})) {
      require(x.node()->name != "y", "the network's '", name, "' reads the label");
      require(!graph::reads_other_rows(*x.node()), "the network's '", name,
              "' depends on the other rows of the batch");
    }
  }
}

}  // namespace baleen
