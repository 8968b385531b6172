#pragma once

#include <cstdint>
#include <utility>

#include "baleen/core/random.hpp"
#include "baleen/tensor/operators/leaves.hpp"

namespace baleen {
namespace detail {

inline Random& initial_weights() {
  thread_local Random random;
  return random;
}

}  // namespace detail

/// Chooses the starting weights of the layers that this thread makes while it lives. Without one,
/// each thread draws from seed 0.
class WeightSeed {
 public:
  explicit WeightSeed(std::uint64_t seed, std::uint64_t stream = 0)
      : saved_(std::exchange(detail::initial_weights(), Random(seed, stream))) {}
  WeightSeed(const WeightSeed&) = delete;
  WeightSeed& operator=(const WeightSeed&) = delete;
  ~WeightSeed() { detail::initial_weights() = saved_; }

 private:
  Random saved_;
};

inline Tensor normal_parameter(const Shape& shape, double deviation) {
  Tensor weights = filled_parameter(shape, 0);
  Random& random = detail::initial_weights();
  for (float& weight : weights.mutable_values()) {
    weight = static_cast<float>(deviation * random.normal());
  }
  return weights;
}

}  // namespace baleen
