#pragma once

// A network for a single row, as a list of operations on one array of floats. Lanes run along the
// row. Each value is added up in the order that the tile kernels use, so it has the same bits.

#include <cstddef>
#include <cstdint>

#include "baleen/math/primitives.hpp"

namespace baleen::cpu {

/// No register holds more floats. An operation may read and write up to so many past its end.
inline constexpr int kRowAlignment = 16;

/// values[write + i] for i below `count`.
struct RowOperation {
  /// Below these, `kind` is a primitive, whose operands are its arguments.
  enum : int {
    /// `length` operands, plus `pairs` products of two more.
    kSum = math::Primitives::kCount,
    /// The `length` values at the places in its arguments, times the packed matrix at `weights`.
    kProduct,
    /// The sum of `length` rows. Four arguments each: source, offset, stride, id column.
    kLoad,
  };

  int kind;
  int write;
  int count;
  int first_argument;
  int length;
  int pairs;
  std::size_t weights;
};

/// An operand is `count` values from a place on, or one value for all.
constexpr int row_operand(int place, bool is_shared) { return 2 * place + (is_shared ? 1 : 0); }

struct RowRun {
  const RowOperation* operations;
  const RowOperation* end;
  const int* arguments;
  const float* weights;
  const float* const* sources;
  const std::int32_t* ids;
  /// Constants lie before it.
  float* values;
};

using RowKernel = void (*)(const RowRun&);

}  // namespace baleen::cpu
