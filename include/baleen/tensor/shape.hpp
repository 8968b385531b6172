#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <ostream>
#include <string_view>
#include <utility>
#include <vector>

#include "baleen/core/error.hpp"

namespace baleen {

/// The length of the batch axis, which is not known until a graph runs. Only axis 0 may have it.
inline constexpr int kBatch = -1;

/// The most values in one row of a batched tensor, and in the whole of any other.
inline constexpr int kMaxRowSize = 1 << 20;
inline constexpr int kMaxSize = std::numeric_limits<int>::max();

class Shape {
 public:
  Shape() = default;
  Shape(std::initializer_list<int> lengths) : Shape(std::vector<int>(lengths)) {}

  explicit Shape(std::vector<int> lengths) : lengths_(std::move(lengths)) {
    const int limit = batched() ? kMaxRowSize : kMaxSize;
    for (int axis = batched() ? 1 : 0; axis < rank(); ++axis) {
      require(lengths_[axis] > 0, "shape ", *this,
              ": lengths must be positive, and only axis 0 may be the batch");
      require(size_ <= limit / lengths_[axis], "shape ", *this, " holds more than ", limit,
              batched() ? " values in a row" : " values");
      size_ *= lengths_[axis];
    }
  }

  bool batched() const { return !lengths_.empty() && lengths_[0] == kBatch; }
  int rank() const { return static_cast<int>(lengths_.size()); }
  const std::vector<int>& lengths() const { return lengths_; }

  /// The number of values, in one row if the shape is batched.
  int size() const { return size_; }

  /// The length of an axis; a negative axis counts from the last.
  int operator[](int axis) const { return lengths_[resolve(axis, "shape")]; }

  /// `axis` counted from the first; the error names `operation`.
  int resolve(int axis, std::string_view operation) const {
    require(axis >= -rank() && axis < rank(), operation, ": ", *this, " has no axis ", axis);
    return axis < 0 ? axis + rank() : axis;
  }

  /// The same for an operation that works inside a row.
  int resolve_in_row(int axis, std::string_view operation) const {
    const int resolved = resolve(axis, operation);
    require(lengths_[resolved] != kBatch, operation, ": axis ", axis, " of ", *this,
            " is the batch axis");
    return resolved;
  }

  /// The distance between neighbours along a resolved axis.
  int stride(int axis) const {
    int distance = 1;
    for (int later = axis + 1; later < rank(); ++later) distance *= lengths_[later];
    return distance;
  }

  Shape with(int axis, int length) const {
    std::vector<int> changed = lengths_;
    changed[resolve(axis, "shape")] = length;
    return Shape(std::move(changed));
  }

  Shape without(int axis) const {
    std::vector<int> rest = lengths_;
    rest.erase(rest.begin() + resolve(axis, "shape"));
    return Shape(std::move(rest));
  }

  Shape inserting(int axis, int length) const {
    std::vector<int> longer = lengths_;
    // insert() draws a false -Warray-bounds from GCC 16.
    longer.push_back(length);
    std::rotate(longer.begin() + axis, longer.end() - 1, longer.end());
    return Shape(std::move(longer));
  }

  /// The shape of one row.
  Shape row() const { return batched() ? without(0) : *this; }

  bool operator==(const Shape&) const = default;

  friend std::ostream& operator<<(std::ostream& out, const Shape& shape) {
    out << '[';
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (axis > 0) out << ", ";
      shape.lengths_[axis] == kBatch ? out << "batch" : out << shape.lengths_[axis];
    }
    return out << ']';
  }

 private:
  std::vector<int> lengths_;
  int size_ = 1;
};

}  // namespace baleen
