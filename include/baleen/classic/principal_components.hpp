#pragma once

#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "baleen/core/random.hpp"

namespace baleen {

/// Rows of `width` floats, centred and projected on the two directions in which they vary most.
struct Plane {
  std::array<std::vector<double>, 2> coordinates;
  /// The share of the variance along each.
  std::array<double, 2> shares{};

  /// By power iteration, taking each direction out before the next is found.
  Plane(std::span<const float> rows, std::size_t width) {
    const std::size_t count = rows.size() / width;
    std::vector<double> centred(rows.begin(), rows.end()), means(width);
    for (std::size_t i = 0; i < centred.size(); ++i)
      means[i % width] += centred[i] / static_cast<double>(count);
    for (std::size_t i = 0; i < centred.size(); ++i) centred[i] -= means[i % width];
    const auto squares = [](const std::vector<double>& values) {
      return std::transform_reduce(values.begin(), values.end(), values.begin(), 0.0);
    };
    const double variance = squares(centred);
    Random random;
    for (const int axis : {0, 1}) {
      std::vector<double> direction(width), next(width);
      std::vector<double>& along = coordinates[axis] = std::vector<double>(count);
      for (double& value : next) value = random.normal();
      for (int step = 0; step < 200 && squares(next) > 0; ++step) {
        const double length = std::sqrt(squares(next));
        for (std::size_t k = 0; k < width; ++k) direction[k] = std::exchange(next[k], 0) / length;
        for (std::size_t i = 0; i < count; ++i) {
          along[i] =
              std::transform_reduce(direction.begin(), direction.end(), &centred[i * width], 0.0);
          for (std::size_t k = 0; k < width; ++k) next[k] += along[i] * centred[i * width + k];
        }
      }
      shares[axis] = variance > 0 ? squares(along) / variance : 0;
      for (std::size_t i = 0; i < centred.size(); ++i)
        centred[i] -= along[i / width] * direction[i % width];
    }
  }
};

}  // namespace baleen
