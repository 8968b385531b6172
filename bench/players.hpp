#pragma once

// The synthetic table of the learners' benchmarks.

#include <cmath>
#include <cstdint>
#include <vector>

#include "baleen/core/random.hpp"
#include "baleen/data/table.hpp"

namespace baleen::bench {

/// Columns x0, x1 ...: half are normal, half are counts that are mostly zero. About 12% of the rows
/// pay a log-normal amount, `y`. Values are exact in float32, so that peers can read the same ones.
inline Table players(std::size_t rows, int width, std::uint64_t seed) {
  Random random(seed);
  const auto poisson = [&] {
    int count = 0;
    for (double product = random.uniform(); product > std::exp(-3.0); product *= random.uniform())
      ++count;
    return count;
  };
  std::vector<std::vector<double>> x(width, std::vector<double>(rows));
  for (int i = 0; i < width; ++i) {
    for (double& value : x[i])
      value = i < width / 2            ? static_cast<float>(random.normal())
              : random.uniform() < 0.3 ? static_cast<float>(poisson())
                                       : 0.0F;
  }
  std::vector<double> y(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    double s = 0.5 * x[8][row] * x[9][row];
    for (int i = 0; i < 8; ++i) s += (0.8 - 0.1 * i) * x[i][row];
    for (int i = 0; i < 4; ++i) s += 0.4 * std::log1p(x[width / 2 + i][row]);
    if (random.uniform() < 1 / (1 + std::exp(3.4 - s)))
      y[row] = std::exp(0.5 + 0.3 * s + 0.4 * std::abs(x[10][row]) + random.normal());
  }
  Table table;
  for (int i = 0; i < width; ++i) table.add(Column::of_numbers(message('x', i), std::move(x[i])));
  return std::move(table.add(Column::of_numbers("y", std::move(y))));
}

}  // namespace baleen::bench
