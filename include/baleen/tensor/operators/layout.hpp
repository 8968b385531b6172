#pragma once

// Operators that rearrange values. On batched tensors they cost nothing at run time.

#include <algorithm>
#include <utility>
#include <vector>

#include "baleen/tensor/graph.hpp"

namespace baleen {

inline Tensor reshape(const Tensor& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  require(x.shape().size() == shape.size() && x.shape().batched() == shape.batched(),
          "reshape: cannot turn ", x.shape(), " into ", shape);
  return graph::remap(shape, {x}, {{.count = shape.size()}});
}

/// [batch, values] for a batched tensor, else [values].
inline Tensor flatten(const Tensor& x) {
  const int size = x.shape().size();
  return reshape(x, x.shape().batched() ? Shape{kBatch, size} : Shape{size});
}

/// Places begin ... end - 1 along `axis`.
inline Tensor slice(const Tensor& x, int begin, int end, int axis = -1) {
  const Shape& shape = x.shape();
  axis = shape.resolve_in_row(axis, "slice");
  require(0 <= begin && begin < end && end <= shape[axis], "slice: ", begin, " to ", end,
          " is not a part of axis ", axis, " of ", shape);
  const int stride = shape.stride(axis);
  const int count = (end - begin) * stride;
  Runs runs;
  for (int from = 0, to = 0; from < shape.size(); from += shape[axis] * stride, to += count) {
    runs.push_back({.from = from + begin * stride, .to = to, .count = count});
  }
  return graph::remap(shape.with(axis, end - begin), {x}, std::move(runs));
}

/// One place of the last axis, which keeps length 1.
inline Tensor column(const Tensor& x, int index) { return slice(x, index, index + 1); }

inline Tensor concat(const Tensors& parts, int axis = -1) {
  require(!parts.empty(), "concat: no tensors to join");
  const Shape& first = parts[0].shape();
  axis = first.resolve_in_row(axis, "concat");
  int length = 0;
  for (const Tensor& part : parts) {
    require(
        part.shape().rank() == first.rank() && part.shape().with(axis, 1) == first.with(axis, 1),
        "concat: ", first, " and ", part.shape(), " differ outside axis ", axis);
    require(part.shape()[axis] <= kMaxSize - length, "concat: the result is too large");
    length += part.shape()[axis];
  }
  const Shape shape = first.with(axis, length);
  const int stride = shape.stride(axis);
  Runs runs;
  for (int block = 0, to = 0; to < shape.size(); ++block) {
    for (int input = 0; std::cmp_less(input, parts.size()); ++input) {
      const int count = parts[input].shape()[axis] * stride;
      runs.push_back({.input = input, .from = block * count, .to = to, .count = count});
      to += count;
    }
  }
  return graph::remap(shape, parts, std::move(runs));
}

/// Joins tensors of one shape along a new axis.
inline Tensor stack(Tensors parts, int axis) {
  for (Tensor& part : parts) {
    require(axis >= (part.shape().batched() ? 1 : 0) && axis <= part.shape().rank(),
            "stack: no new axis ", axis, " fits ", part.shape());
    part = reshape(part, part.shape().inserting(axis, 1));
  }
  return concat(parts, axis);
}

namespace detail {

/// A tensor of `shape` whose axes step through `x` by `strides`.
inline Tensor strided(const Tensor& x, const Shape& shape, const std::vector<int>& strides) {
  const std::vector<int>& lengths = shape.lengths();
  return graph::remap(shape, {x}, runs_reading(shape.size(), [&](int to) {
                        int from = 0;
                        for (int axis = shape.rank() - 1; to > 0; to /= lengths[axis--]) {
                          from += to % lengths[axis] * strides[axis];
                        }
                        return from;
                      }));
}

}  // namespace detail

/// Swaps two axes.
inline Tensor transpose(const Tensor& x, int first = -2, int second = -1) {
  const Shape& shape = x.shape();
  first = shape.resolve_in_row(first, "transpose");
  second = shape.resolve_in_row(second, "transpose");
  std::vector<int> lengths = shape.lengths();
  std::vector<int> strides(shape.rank());
  for (int axis = 0; axis < shape.rank(); ++axis) strides[axis] = shape.stride(axis);
  std::swap(lengths[first], lengths[second]);
  std::swap(strides[first], strides[second]);
  return detail::strided(x, Shape(lengths), strides);
}

/// The shape that `a` and `b` broadcast to. Batch axes match each other; the other axes match from
/// the last, as in NumPy. So [batch] with [batch, 1] is [batch, 1], never a square.
inline Shape broadcast_shape(const Shape& a, const Shape& b, std::string_view operation) {
  if (b.batched() && !a.batched()) return broadcast_shape(b, a, operation);
  std::vector<int> longer = a.row().lengths();
  std::vector<int> shorter = b.row().lengths();
  const auto refuse = [&] { fail(operation, ": shapes ", a, " and ", b, " do not broadcast"); };
  while (a.batched() && !b.batched() && shorter.size() > longer.size()) {
    if (shorter[0] != 1) refuse();
    shorter.erase(shorter.begin());
  }
  if (shorter.size() > longer.size()) std::swap(shorter, longer);
  for (std::size_t back = 1; back <= shorter.size(); ++back) {
    int& length = longer[longer.size() - back];
    const int other = shorter[shorter.size() - back];
    if (length != other && length != 1 && other != 1) refuse();
    length = std::max(length, other);
  }
  return a.batched() ? Shape(longer).inserting(0, kBatch) : Shape(longer);
}

inline Tensor broadcast(const Tensor& x, const Shape& shape) {
  require(broadcast_shape(x.shape(), shape, "broadcast") == shape, "broadcast: ", x.shape(),
          " does not fit into ", shape);
  const Tensor source = shape.batched() && !x.shape().batched() ? graph::spread(x) : x;
  if (source.shape().size() == shape.size()) return reshape(source, shape);
  const Shape row = x.shape().row();
  std::vector<int> strides(shape.rank());
  for (int back = 1; back <= std::min(row.rank(), shape.rank()); ++back) {
    if (row[-back] > 1) strides[shape.rank() - back] = row.stride(row.rank() - back);
  }
  return detail::strided(source, shape, strides);
}

}  // namespace baleen
