#pragma once

// Sums, means and maxima, and the operators built from them. Axis 0 of a batched tensor is the
// batch; `keep_axis` leaves the reduced axis in place with length 1.

#include <utility>

#include "baleen/tensor/operators/elementwise.hpp"

namespace baleen {

inline Tensor sum(const Tensor& x, int axis, bool keep_axis = false) {
  const Shape& shape = x.shape();
  axis = shape.resolve(axis, "sum");
  const Shape result = keep_axis ? shape.with(axis, 1) : shape.without(axis);
  if (shape[axis] == kBatch) return reshape(graph::batch_sum(x), result);
  const int stride = shape.stride(axis);
  const int block = shape[axis] * stride;
  Runs runs;
  for (int from = 0; from < shape.size(); ++from) {
    connect(runs, from, from / block * stride + from % stride);
  }
  return graph::remap(result, {x}, std::move(runs));
}

inline Tensor mean(const Tensor& x, int axis, bool keep_axis = false) {
  const int length = x.shape()[x.shape().resolve(axis, "mean")];
  // Scaling each row, and not the total, keeps all the work inside the tiles.
  if (length == kBatch) return sum(x * graph::row_share(), axis, keep_axis);
  return sum(x, axis, keep_axis) * (1.0 / length);
}

/// The sum of every value, over the batch too.
inline Tensor sum(const Tensor& x) {
  const Tensor in_row = sum(flatten(x), -1);
  return x.shape().batched() ? sum(in_row, 0) : in_row;
}

/// The mean of every value, over the batch too.
inline Tensor mean(const Tensor& x) {
  const Tensor in_row = mean(flatten(x), -1);
  return x.shape().batched() ? mean(in_row, 0) : in_row;
}

/// The largest value along an axis other than the batch.
inline Tensor reduce_max(const Tensor& x, int axis, bool keep_axis = false) {
  axis = x.shape().resolve_in_row(axis, "reduce_max");
  Tensor best = x;
  for (int length = x.shape()[axis]; length > 1; length = (length + 1) / 2) {
    best = max(slice(best, 0, (length + 1) / 2, axis), slice(best, length / 2, length, axis));
  }
  return keep_axis ? best : reshape(best, x.shape().without(axis));
}

inline Tensor reduce_min(const Tensor& x, int axis, bool keep_axis = false) {
  return -reduce_max(-x, axis, keep_axis);
}

inline Tensor softmax(const Tensor& x, int axis = -1) {
  const Tensor weights = exp(x - stop_gradient(reduce_max(x, axis, true)));
  return weights * (1 / sum(weights, axis, true));
}

inline Tensor log_softmax(const Tensor& x, int axis = -1) {
  const Tensor shifted = x - stop_gradient(reduce_max(x, axis, true));
  return shifted - log(sum(exp(shifted), axis, true));
}

/// Gives the last axis mean 0 and variance 1.
inline Tensor layer_norm(const Tensor& x, double epsilon = 1e-5) {
  const int axis = x.shape().resolve_in_row(-1, "layer_norm");
  const Tensor centred = x - mean(x, axis, true);
  return centred * (1 / sqrt(mean(square(centred), axis, true) + epsilon));
}

}  // namespace baleen
