#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "baleen/data/encoder.hpp"
#include "baleen/math/activations.hpp"

namespace baleen {

enum class Regression { kRidge, kLogistic, kPoisson };

struct LinearModel {
  Regression family = Regression::kRidge;
  Encoder encoder{};
  /// One for each of the encoder's floats, the intercept, then one for each id of each category.
  std::vector<double> coefficients{};
  std::vector<int> id_counts{};

  /// How many coefficients it needs.
  std::size_t size() const {
    return std::accumulate(id_counts.begin(), id_counts.end(), std::size_t{1} + encoder.width());
  }
  double intercept() const { return coefficients[encoder.width()]; }

  /// Scores one row a call, and allocates nothing. It views the model.
  auto row_scorer() const {
    return [this, numbers = encoder.row_encoder(), x = Floats(encoder.width())](
               const Inputs& inputs, Row row) mutable {
      numbers.write(inputs, {&row, 1}, x.size(), x.data());
      double value =
          std::transform_reduce(x.begin(), x.end(), coefficients.begin(), coefficients[x.size()]);
      for (std::size_t k = 0, start = x.size() + 1; k < id_counts.size(); start += id_counts[k++])
        value += coefficients[start + inputs.ids[k][row]];
      if (family == Regression::kLogistic) value = math::sigmoid(value);
      if (family == Regression::kPoisson) value = std::exp(std::min(value, 700.0));
      return RowOutputs{value};
    };
  }

  Outputs score(const Inputs& inputs, ThreadPool& pool) const {
    Outputs outputs{std::vector<double>(inputs.rows)};
    pool.run_blocks(inputs.rows, 2048, [&](std::size_t first, std::size_t end, int /*thread*/) {
      auto score_row = row_scorer();
      for (Row row = first; row < end; ++row) outputs[0][row] = score_row(inputs, row)[0];
    });
    return outputs;
  }
};

}  // namespace baleen
