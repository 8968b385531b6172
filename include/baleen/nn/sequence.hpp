#pragma once

// Sequences with absent steps. Every block reads only the steps that are present, so padding never
// changes a result, and a sequence with no step gives zeros.

#include <cstdlib>
#include <numbers>
#include <utility>
#include <vector>

#include "baleen/tensor/operators.hpp"

namespace baleen {

class Sequence {
 public:
  /// `values` is [batch, steps, width]. `mask` has a number for each step, above 0 where it is
  /// present; by default all are.
  explicit Sequence(const Tensor& values, const Tensor& mask = 1) {
    const Shape& shape = values.shape();
    require(shape.batched() && shape.rank() == 3, "a sequence is [batch, steps, width], not ",
            shape);
    const Shape each_step = shape.with(2, 1);
    const Tensor present = mask > 0;
    mask_ = mask.shape().batched() ? reshape(present, each_step) : broadcast(present, each_step);
    values_ = where(mask_, values, 0);
  }

  /// 0 at absent steps.
  const Tensor& values() const { return values_; }
  /// [batch, steps, 1], each 1 or 0.
  const Tensor& mask() const { return mask_; }
  int steps() const { return values_.shape()[1]; }
  int width() const { return values_.shape()[2]; }

  /// Other values at the same steps.
  Sequence with(const Tensor& values) const {
    require(values.shape().rank() == 3 && values.shape().with(2, 1) == mask_.shape(),
            "a sequence of ", steps(), " steps cannot hold ", values.shape());
    Sequence result = *this;
    result.values_ = where(mask_, values, 0);
    return result;
  }

 private:
  Tensor values_;
  Tensor mask_;
};

/// One step of [batch, steps, width], as [batch, width].
inline Tensor step_of(const Tensor& x, int step) { return flatten(slice(x, step, step + 1, 1)); }

/// [batch, steps, width] moved `by` steps later, or earlier if that is negative. Zeros move in, and
/// the planner skips the products that read them.
inline Tensor shifted(const Tensor& x, int by) {
  const Shape& shape = x.shape();
  if (std::abs(by) >= shape[1]) return broadcast(0, shape);
  const int gap = std::abs(by) * shape.stride(1);
  return graph::remap(
      shape, {x},
      {{.from = by < 0 ? gap : 0, .to = by < 0 ? 0 : gap, .count = shape.size() - gap}});
}

/// A softmax over the places where `mask` is 1, and 0 at the others.
inline Tensor masked_softmax(const Tensor& x, const Tensor& mask, int axis) {
  return softmax(where(mask, x, -1e30), axis) * mask;
}

inline Tensor count_steps(const Sequence& x) { return sum(x.mask(), 1); }

inline Tensor mean_pool(const Sequence& x) {
  return sum(x.values(), 1) * (1 / max(count_steps(x), 1));
}

inline Tensor max_pool(const Sequence& x) {
  return where(count_steps(x), reduce_max(where(x.mask(), x.values(), -1e30), 1), 0);
}

/// The last step that is present.
inline Tensor last_step(const Sequence& x) {
  Tensor last = step_of(x.values(), 0);
  for (int step = 1; step < x.steps(); ++step)
    last = where(step_of(x.mask(), step), step_of(x.values(), step), last);
  return last;
}

/// Side by side for each step: the value, its change and the change of that, and the running sum.
/// A change is 0 after an absent step.
inline Sequence kinematics(const Sequence& x) {
  const Tensor follows = x.mask() * shifted(x.mask(), 1);
  const Tensor velocity = where(follows, x.values() - shifted(x.values(), 1), 0);
  const Tensor acceleration = where(shifted(follows, 1), velocity - shifted(velocity, 1), 0);
  Tensors sums{step_of(x.values(), 0)};
  for (int step = 1; step < x.steps(); ++step)
    sums.push_back(sums.back() + step_of(x.values(), step));
  return x.with(concat({x.values(), velocity, acceleration, stack(sums, 1)}));
}

namespace detail {

/// The first and the second step of each pair. An odd sequence ends with an absent step.
inline std::pair<Tensor, Tensor> in_pairs(const Tensor& x) {
  const Shape& shape = x.shape();
  const Tensor even = shape[1] % 2 == 0 ? x : concat({x, broadcast(0, shape.with(1, 1))}, 1);
  const Tensor pairs = reshape(even, {kBatch, (shape[1] + 1) / 2, 2 * shape[2]});
  return {slice(pairs, 0, shape[2]), slice(pairs, shape[2], 2 * shape[2])};
}

}  // namespace detail

/// Half as many steps: the larger value of each pair.
inline Sequence max_of_pairs(const Sequence& x) {
  const auto [a, b] = detail::in_pairs(x.values());
  const auto [has_a, has_b] = detail::in_pairs(x.mask());
  return Sequence(where(has_a * has_b, max(a, b), a + b), has_a + has_b);
}

/// One level of the Haar wavelet transform, with half as many steps: (a + b) and (a - b) over the
/// root of 2. Transform `trend` again for the next level.
struct Haar {
  Sequence trend;
  Sequence detail;
};

inline Haar haar(const Sequence& x) {
  const auto [a, b] = detail::in_pairs(x.values());
  const auto [has_a, has_b] = detail::in_pairs(x.mask());
  const Sequence trend((a + b) * (std::numbers::sqrt2 / 2), has_a + has_b);
  return {trend, trend.with((a - b) * (std::numbers::sqrt2 / 2))};
}

}  // namespace baleen
