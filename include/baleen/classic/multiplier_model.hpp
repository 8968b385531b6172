#pragma once

#include <cmath>
#include <vector>

#include "baleen/core/thread_pool.hpp"
#include "baleen/data/inputs.hpp"

namespace baleen {

struct MultiplierModel {
  int feature = 0;
  /// The training labels' total over the column's.
  double multiplier = 0;

  /// A missing or negative value counts as 0.
  double early(const Inputs& inputs, std::size_t row) const {
    return std::fmax(inputs.numbers[feature][row], 0.0);
  }

  RowOutputs score(const Inputs& inputs, std::size_t row) const {
    return {multiplier * early(inputs, row)};
  }

  Outputs score(const Inputs& inputs, ThreadPool& /*pool*/) const {
    Outputs outputs{std::vector<double>(inputs.rows)};
    for (std::size_t row = 0; row < inputs.rows; ++row) outputs[0][row] = score(inputs, row)[0];
    return outputs;
  }
};

}  // namespace baleen
