#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "baleen/classic/points.hpp"

namespace baleen::classic {

/// A kernel function from any query to a fixed set of points. Categories count as one-hot vectors.
class Similarities {
 public:
  Similarities(const Points& points, cpu::Similarity kind)
      : kind_(kind),
        numbers_(points.numbers),
        nominals_(points.nominals),
        tiles_(points, 2),
        norms_(tiles_.size()) {
    for (std::size_t i = 0, count = points.size(); i < count; ++i) norms_[i] = norm(points[i]);
  }

  /// With the padding.
  std::size_t size() const { return tiles_.size(); }

  /// values[q][i] = of queries[q] to point first + i. The range is of whole tiles.
  void compute(std::span<const float* const> queries, std::size_t first, std::size_t end,
               float* const* values) const {
    tiles_.measure(queries, first, end, values);
    for (std::size_t q = 0; q < queries.size(); ++q) {
      cpu::learner_kernels().similarities(kind_, norm(queries[q]), &norms_[first], values[q],
                                          static_cast<int>(end - first));
    }
  }

  /// For each point, the sum over `others` of their coefficient times their similarity to it.
  std::vector<double> weighted_sums(const Points& others,
                                    std::span<const double> coefficients) const {
    constexpr std::size_t kQueries = 16;
    std::vector<double> sums(size());
    Floats values(kQueries * size());
    std::vector<const float*> queries;
    std::vector<float*> rows;
    for (std::size_t first = 0; first < coefficients.size(); first += kQueries) {
      queries.clear();
      rows.clear();
      for (std::size_t q = first; q < std::min(first + kQueries, coefficients.size()); ++q) {
        queries.push_back(others[q]);
        rows.push_back(&values[(q - first) * size()]);
      }
      compute(queries, 0, size(), rows.data());
      for (std::size_t q = 0; q < rows.size(); ++q)
        cpu::learner_kernels().add_scaled(rows[q], coefficients[first + q], sums.data(),
                                          static_cast<int>(size()));
    }
    return sums;
  }

 private:
  /// Only a polynomial needs it.
  float norm(const float* point) const {
    auto squares = static_cast<float>(nominals_);
    for (int k = 0; kind_.degree > 0 && k < numbers_; ++k) squares += point[k] * point[k];
    return squares;
  }

  cpu::Similarity kind_;
  int numbers_;
  int nominals_;
  PointTiles tiles_;
  Floats norms_;
};

}  // namespace baleen::classic
