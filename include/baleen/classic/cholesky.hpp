#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

namespace baleen::classic {

/// Solves equations in a symmetric matrix, given its lower triangle, row after row. Each pivot is
/// kept above `guard` times its diagonal entry, so a singular matrix gives a damped answer.
class Cholesky {
 public:
  Cholesky(std::vector<double> matrix, std::size_t size, double guard)
      : factor_(std::move(matrix)), size_(size) {
    // Rows are finished a few at a time, so that an earlier row is read once for all of them.
    constexpr std::size_t kRows = 16;
    for (std::size_t first = 0; first < size_; first += kRows) {
      const std::size_t end = std::min(size_, first + kRows);
      for (std::size_t j = 0; j < end; ++j) {
        double* known = &factor_[j * size_];
        if (j >= first)
          known[j] =
              std::sqrt(std::max(known[j] - dot(known, known, j), 0.0) + guard * known[j] + 1e-300);
        for (std::size_t i = std::max(first, j + 1); i < end; ++i)
          eliminate(&factor_[i * size_], j);
      }
    }
  }

  std::vector<double> solve(std::vector<double> b) const {
    for (std::size_t i = 0; i < size_; ++i) eliminate(b.data(), i);
    for (std::size_t i = size_; i-- > 0;) {
      b[i] /= factor_[i * size_ + i];
      for (std::size_t j = 0; j < i; ++j) b[j] -= factor_[i * size_ + j] * b[i];
    }
    return b;
  }

 private:
  /// In several sums, which the compiler may then compute side by side.
  static double dot(const double* x, const double* y, std::size_t count) {
    std::array<double, 8> sums{};
    std::size_t at = 0;
    for (; at + sums.size() <= count; at += sums.size()) {
      for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += x[at + k] * y[at + k];
    }
    return std::inner_product(x + at, x + count, y + at, std::reduce(sums.begin(), sums.end()));
  }

  void eliminate(double* row, std::size_t j) const {
    const double* known = &factor_[j * size_];
    row[j] = (row[j] - dot(row, known, j)) / known[j];
  }

  std::vector<double> factor_;
  std::size_t size_;
};

}  // namespace baleen::classic
