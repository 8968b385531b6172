#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include "baleen/classic/points.hpp"
#include "baleen/models/file/archive.hpp"

namespace baleen {

/// Training rows that a model keeps.
inline classic::Points read_points(const Archive& archive, const std::string& name, int numbers,
                                   std::size_t nominals) {
  classic::Points points{numbers, static_cast<int>(nominals), archive.get<float>(name)};
  require(points.values.size() % points.width() == 0 &&
              std::ranges::all_of(points.values, [](float value) { return std::isfinite(value); }),
          "it is damaged: the rows in '", name, "' are impossible");
  return points;
}

}  // namespace baleen
