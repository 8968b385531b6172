#pragma once

// The CPU kernels as a table of functions, one table for each instruction set.
//
// A `tile` is a scratch area of columns, each `tile_rows` floats long and aligned to a SIMD
// register. `reads` and `writes` are the offsets of columns in it.

#include <cstddef>
#include <cstdint>

#include "baleen/math/primitives.hpp"
#include "baleen/math/update.hpp"

namespace baleen::cpu {

/// A matrix, and for each row of a tile the row of it to read.
struct RowSource {
  const float* first;
  std::size_t stride;
  const std::uint32_t* ids;
};

/// Columns of a tile, each paired with an offset into some other array.
struct Placed {
  const int* columns;
  const int* places;
  int count;
};

struct Strided {
  const float* first;
  int row_step;
  int column_step;
};

/// A parameter with the optimiser's moments: the means, then the roots; in a table, row by row.
struct Weights {
  float* values;
  float* moments;
};

/// Gradients for some rows of an embedding table; for rows 0 ... count - 1 if `rows` is null.
struct RowGradients {
  const float* values;
  const std::uint32_t* rows;
  int count;
  int width;
};

/// When each row of a table last moved, and what a pause of each length below `known` does.
struct RowHistory {
  std::uint32_t* last_step;
  std::uint32_t step;
  const math::Lag* lags;
  std::uint32_t known;
  math::Lag (*longer_lag)(math::UpdateRule, int);
};

struct KernelTable {
  const char* instruction_set;
  int lanes;
  int tile_rows;

  using Map = void (*)(float* tile, const int* reads, const int* writes, int count);
  Map map[math::Primitives::kCount];

  /// Each write is a sum of terms[2i] reads and of terms[2i + 1] products of two reads.
  void (*sum)(float* tile, const int* reads, const int* terms, const int* writes, int count);
  void (*splat)(float* tile, Placed writes, const float* values);
  void (*noise)(float* tile, Placed writes, std::uint32_t key, std::uint32_t first_row);
  /// Copies whole columns from one area to another.
  void (*copy)(const float* from, const int* reads, float* to, const int* writes, int count);
  /// The same past the caches. Other threads may see the values only after `finish_streaming`.
  void (*stream)(const float* from, const int* reads, float* to, const int* writes, int count);
  void (*finish_streaming)();
  /// Adds the first `rows` values of each column to its place in `sums`.
  void (*total)(const float* tile, Placed reads, int rows, float* sums);

  /// Reads `width` floats of each source row into columns.
  void (*gather)(RowSource source, float* tile, const int* writes, int width);
  /// Adds `width` floats of each source's rows to rows that lie `tile_rows` apart.
  void (*add_rows)(const RowSource* sources, int count, int width, float* rows);
  /// Writes columns as rows of `width` floats, a multiple of 4.
  void (*store_rows)(const float* tile, const int* reads, int width, float* rows);
  /// table[ids[r]] += rows[r].
  void (*scatter)(const float* rows, int stride, const std::uint32_t* ids, int count, int width,
                  float* table);

  /// Each output is the sum over inputs of weights[its place + the input's] times the input.
  void (*matmul)(float* tile, const float* weights, Placed inputs, Placed outputs);
  /// sums[place of k + n] += column k . panel column n, over `rows` rows. The panel's rows are
  /// `width`, rounded up to whole registers, apart; `width` is at most `tile_rows`. Unless `ahead`
  /// is 0, it prefetches the same places that far on.
  void (*outer)(const float* tile, Placed left, const float* panel, int width, int rows,
                float* sums, int ahead);
  /// result = left [height, depth] times right [depth, width]; uses 2 tile_rows^2 of workspace.
  void (*product)(Strided left, Strided right, int height, int depth, int width, float* result,
                  float* workspace);

  void (*add)(const float* from, float* to, int count);
  double (*sum_of_squares)(const float* values, int count);
  void (*update)(math::UpdateRule rule, Weights weights, const float* gradient, int count);
  /// Updates only the rows whose gradient is not all zero.
  void (*update_rows)(math::UpdateRule rule, Weights weights, RowGradients gradients,
                      RowHistory history);
};

}  // namespace baleen::cpu
