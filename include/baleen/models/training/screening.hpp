#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "baleen/metrics/ranks.hpp"
#include "baleen/tensor/operators.hpp"

namespace baleen {

/// The field "numbers" or, if it has more than `most` columns, those that correlate best with the
/// logarithm of "y" on `rows`. With few rows for each input, a network learns mostly noise.
inline Tensor screened_numbers(const Dataset& data, const Batch& batch, std::span<const Row> rows,
                               std::size_t most) {
  const Dataset::Field& numbers = data.field("numbers");
  const std::size_t width = numbers.width;
  if (width <= most) return batch["numbers"];

  const Floats& labels = data.field("y").numbers;
  const auto target = [&](Row row) { return std::log1p(std::max(0.0, double{labels[row]})); };
  const auto count = static_cast<double>(rows.size());
  double mean = 0;
  for (const Row row : rows) mean += target(row) / count;
  std::vector<double> sums(width), squares(width), products(width);
  for (const Row row : rows) {
    const double centred = target(row) - mean;
    for (std::size_t i = 0; i < width; ++i) {
      const double x = numbers.numbers[row * width + i];
      sums[i] += x;
      squares[i] += x * x;
      products[i] += x * centred;
    }
  }
  std::vector<double> strengths(width);
  for (std::size_t i = 0; i < width; ++i) {
    strengths[i] =
        products[i] * products[i] / std::max(1e-9, squares[i] - sums[i] * sums[i] / count);
  }
  Tensors kept;
  for (const Rows order = sort_on_cpu(strengths); const Row i : std::span(order).first(most)) {
    kept.push_back(column(batch["numbers"], static_cast<int>(i)));
  }
  return concat(kept);
}

}  // namespace baleen
