#pragma once

// The contract between `train` and a network, whether a program's or the user's own.

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "baleen/models/labels.hpp"
#include "baleen/models/network_outputs.hpp"
#include "baleen/nn/sequence.hpp"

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
  /// The training labels that are not 0, in the units of y and in ascending order.
  std::span<const double> nonzero_labels{};
  /// The daily series and the last purchases, scaled, if the table has them.
  std::optional<Sequence> days{};
  std::optional<Sequence> purchases{};
  /// All the scaled numbers of the user, [batch, n], and of the ten most similar training users,
  /// [batch, 10, n]. A model that reads `theirs` keeps training rows in its file.
  struct {
    Tensor own;
    Tensor theirs;
  } neighbours{};
  /// The program's parts, and the labels of several horizons, by their names in a program.
  NamedTensors named{};
};

/// Builds a network with fresh weights, and returns by name:
///   loss               for each row, or already averaged (required)
///   ltv                the expected label, in the units of y (required)
///   low_quantile       in the units of y, for an output policy
///   gains              for each horizon, the expected gain since the one before
///   pay_probability, negative_probability, whale_score, whale_given_payer
///   sigma              the deviation of a payer's ln y; with pay_probability it gives quantiles
///   embedding          a vector for each user
using NetworkBuilder = std::function<NamedTensors(const NetworkInputs&)>;

}  // namespace baleen
