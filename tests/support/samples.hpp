#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "baleen/core/dataset.hpp"
#include "baleen/core/random.hpp"

namespace baleen::test {

inline std::vector<float> normals(std::size_t count, Random& random, double deviation = 1) {
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(deviation * random.normal());
  return values;
}

inline constexpr int kSampleLevels = 5;

/// "x": six numbers. "ids": three ids below kSampleLevels. "y": a label, mostly zero.
inline Dataset sample_data(std::size_t rows, std::uint64_t seed = 1) {
  Random random(seed);
  std::vector<std::int32_t> ids(rows * 3);
  for (std::int32_t& id : ids) id = static_cast<std::int32_t>(random.below(kSampleLevels));
  std::vector<float> y = normals(rows, random);
  for (float& label : y) label = random.uniform() < 0.6 ? 0 : std::exp(label);
  Dataset data;
  data.add_numbers("x", normals(rows * 6, random), 6).add_ids("ids", ids, 3).add_numbers("y", y);
  return data;
}

/// Whether the values agree to `tolerance` of the largest expected one, or of 1 if that is more.
template <class Actual, class Expected>
testing::AssertionResult close(const Actual& actual, const Expected& expected, double tolerance) {
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " values, not " << expected.size();
  }
  double scale = 1;
  for (const double value : expected) scale = std::max(scale, std::abs(value));
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (std::abs(double{actual[i]} - expected[i]) <= tolerance * scale) continue;
    return testing::AssertionFailure()
           << "value " << i << " is " << actual[i] << ", not " << expected[i];
  }
  return testing::AssertionSuccess();
}

}  // namespace baleen::test
