#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "baleen/cpu/learners/kernels.hpp"

namespace baleen::trees {

/// A threshold that `high` reaches and `low` does not: midway, where there is such a number.
inline double between(double low, double high) {
  const double middle = low / 2 + high / 2;
  return middle > low ? middle : high;
}

/// Turns numbers into bytes: 0 if missing, else 1 + how many of some rising thresholds they reach.
/// Training and scoring both use it, so they cannot disagree.
class Thresholds {
 public:
  static constexpr std::size_t kMost = 254;

  explicit Thresholds(std::vector<double> rising)
      : exact_(std::move(rising)),
        depth_(std::bit_width(exact_.size())),
        tree_((std::size_t{1} << depth_) + cpu::kShortestTable,
              std::numeric_limits<float>::infinity()) {
    for (std::size_t place = 1; place <= exact_.size(); ++place) {
      const std::size_t node = (place | std::size_t{1} << depth_) >> (std::countr_zero(place) + 1);
      tree_[node] = static_cast<float>(exact_[place - 1]);
    }
  }

  void find(std::span<const double> values, std::uint8_t* bytes) const {
    cpu::learner_kernels().find_bins(
        {exact_.data(), static_cast<int>(exact_.size()), tree_.data(), depth_}, values.data(),
        static_cast<int>(values.size()), bytes);
  }

 private:
  std::vector<double> exact_;
  int depth_;
  std::vector<float> tree_;
};

}  // namespace baleen::trees
