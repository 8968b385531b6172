#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace baleen::classic {

/// Solves matrix x = b, given the lower triangle of a symmetric matrix, row after row. Each pivot
/// is kept above `guard` times its diagonal entry, so a singular matrix gives a damped answer.
inline std::vector<double> solve_symmetric(std::vector<double> matrix, std::vector<double> b,
                                           double guard) {
  const std::size_t size = b.size();
  const auto dot = [](const double* x, const double* y, std::size_t count) {
    return std::transform_reduce(x, x + count, y, 0.0);
  };
  for (std::size_t i = 0; i < size; ++i) {
    double* row = &matrix[i * size];
    for (std::size_t j = 0; j < i; ++j)
      row[j] = (row[j] - dot(row, &matrix[j * size], j)) / matrix[j * size + j];
    row[i] = std::sqrt(std::max(row[i] - dot(row, row, i), 0.0) + guard * row[i] + 1e-300);
    b[i] = (b[i] - dot(row, b.data(), i)) / row[i];
  }
  for (std::size_t i = size; i-- > 0;) {
    b[i] /= matrix[i * size + i];
    for (std::size_t j = 0; j < i; ++j) b[j] -= matrix[i * size + j] * b[i];
  }
  return b;
}

}  // namespace baleen::classic
