#pragma once

// Matrix products. All rest on one block of registers: Height rows of Vectors registers each, to
// which every step of the depth adds a broadcast scalar times a row of vectors. In a tile the
// vectors run across the batch and the weights are broadcast where they lie, so nothing is packed.

#include <cstddef>

#include "baleen/cpu/prefetch.hpp"
#include "baleen/cpu/simd.hpp"

namespace baleen::cpu::inline BALEEN_ISA {

/// The tallest block that leaves registers for its operands.
constexpr int block_height(int vectors) { return smaller(8, kRegisters * 3 / 4 / vectors); }

template <int Height, int Vectors>
struct Block {
  Vector sums[Height][Vectors];

  template <class Body>
  void each(const Body& body) {
    BALEEN_UNROLL for (int i = 0; i < Height; ++i) {
      BALEEN_UNROLL for (int v = 0; v < Vectors; ++v) body(sums[i][v], i, v * kLanes);
    }
  }

  void clear() {
    each([](Vector& sum, int, int) { sum = Vector(0.0F); });
  }

  /// Adds scalars[i][offset] times `row` to each row i.
  void add(const float* const (&scalars)[Height], std::ptrdiff_t offset, const float* row) {
    if constexpr (Height * Vectors + Vectors < kRegisters) {
      Vector loaded[Vectors];
      BALEEN_UNROLL for (int v = 0; v < Vectors; ++v) loaded[v] = load<Vector>(row + v * kLanes);
      BALEEN_UNROLL for (int i = 0; i < Height; ++i) {
        const Vector scalar(scalars[i][offset]);
        BALEEN_UNROLL for (int v = 0; v < Vectors; ++v) {
          sums[i][v] = xsimd::fma(scalar, loaded[v], sums[i][v]);
        }
      }
    } else {
      Vector broadcast[Height];
      BALEEN_UNROLL for (int i = 0; i < Height; ++i) broadcast[i] = Vector(scalars[i][offset]);
      BALEEN_UNROLL for (int v = 0; v < Vectors; ++v) {
        const auto loaded = load<Vector>(row + v * kLanes);
        BALEEN_UNROLL for (int i = 0; i < Height; ++i) {
          sums[i][v] = xsimd::fma(broadcast[i], loaded, sums[i][v]);
        }
      }
    }
  }
};

/// Computes outputs from `first` on in blocks of Height, then the rest in lower blocks.
template <int Height>
void matmul_blocks(float* tile, const float* weights, Placed inputs, Placed outputs, int first) {
  for (; first + Height <= outputs.count; first += Height) {
    const float* scalars[Height];
    BALEEN_UNROLL for (int i = 0; i < Height; ++i) scalars[i] = weights + outputs.places[first + i];
    Block<Height, kColumnVectors> block;
    block.clear();
    for (int k = 0; k < inputs.count; ++k) {
      block.add(scalars, inputs.places[k], tile + inputs.columns[k]);
    }
    block.each(
        [&](Vector& sum, int i, int at) { store(sum, tile + outputs.columns[first + i] + at); });
  }
  if constexpr (Height > 1) {
    matmul_blocks<Height == 6 ? 4 : Height / 2 + Height % 2>(tile, weights, inputs, outputs, first);
  }
}

BALEEN_KERNEL void matmul(float* tile, const float* weights, Placed inputs, Placed outputs) {
  matmul_blocks<block_height(kColumnVectors)>(tile, weights, inputs, outputs, 0);
}

/// Rows of scalars times a panel whose rows are whole registers.
struct PanelProduct {
  const float* scalars;
  Placed rows;
  int scalar_step;
  const float* panel;
  int depth;
  int width;
  float* sums;
  /// If not 0, how far ahead the next tile's scalars and panel lie.
  int ahead;
};

template <int Vectors>
void add_panel_product(const PanelProduct& job) {
  constexpr int kHeight = block_height(Vectors);
  for (int first = 0; first < job.rows.count; first += kHeight) {
    // A short last block repeats its last row, and drops the copies.
    const int height = smaller(kHeight, job.rows.count - first);
    const float* scalars[kHeight];
    BALEEN_UNROLL for (int i = 0; i < kHeight; ++i) {
      scalars[i] = job.scalars + job.rows.columns[first + smaller(i, height - 1)];
    }
    if (job.ahead != 0) {
      for (const float* column : scalars) prefetch(column + job.ahead, kTileRows);
      const int share = job.depth * Vectors * kLanes / job.rows.count;
      prefetch(job.panel + job.ahead + first * share, height * share);
    }
    Block<kHeight, Vectors> block;
    block.clear();
    const float* row = job.panel;
    const float* end = row + job.depth * Vectors * kLanes;
    for (std::ptrdiff_t offset = 0; row != end;
         row += Vectors * kLanes, offset += job.scalar_step) {
      block.add(scalars, offset, row);
    }
    const int* places = job.rows.places + first;
    float* sums = job.sums;
    if (height == kHeight && job.width == Vectors * kLanes) {
      block.each([&](Vector& sum, int i, int at) {
        store(load<Vector>(sums + places[i] + at) + sum, sums + places[i] + at);
      });
      continue;
    }
    float ragged[kHeight][Vectors * kLanes];
    block.each([&](Vector& sum, int i, int at) { store(sum, ragged[i] + at); });
    sweep(height, job.width, [&]<class Number>(Number, int i, int at) {
      store(load<Number>(sums + places[i] + at) + load<Number>(ragged[i] + at),
            sums + places[i] + at);
    });
  }
}

[[gnu::noinline]] BALEEN_KERNEL void panel_product(const PanelProduct& job) {
  switch ((job.width + kLanes - 1) / kLanes) {
    case 1: return add_panel_product<1>(job);
    case 2: return add_panel_product<2>(job);
    case 3: return add_panel_product<3>(job);
    default: return add_panel_product<4>(job);
  }
}

BALEEN_KERNEL void outer(const float* tile, Placed left, const float* panel, int width, int rows,
                         float* sums, int ahead) {
  panel_product({tile, left, 1, panel, rows, width, sums, ahead});
}

/// Copies part of a matrix into a panel, padding its rows with zeros to whole registers.
inline void pack(Strided part, int depth, int width, float* panel) {
  const int stride = (width + kLanes - 1) / kLanes * kLanes;
  for (int k = 0; k < depth; ++k, panel += stride) {
    const float* row = part.first + k * part.row_step;
    store(Vector(0.0F), panel + stride - kLanes);
    if (part.column_step == 1) {
      sweep(1, width, [&]<class Number>(Number, int /*row*/, int at) {
        store(load<Number>(row + at), panel + at);
      });
    } else {
      for (int n = 0; n < width; ++n) panel[n] = row[n * part.column_step];
    }
  }
}

BALEEN_KERNEL void product(Strided left, Strided right, int height, int depth, int width,
                           float* result, float* workspace) {
  constexpr int kPanelDepth = 2 * kTileRows;
  constexpr int kGroup = 240;
  for (int i = 0; i < height * width; ++i) result[i] = 0;
  for (int top = 0; top < height; top += kGroup) {
    const int count = smaller(kGroup, height - top);
    int rows[kGroup];
    int places[kGroup];
    for (int i = 0; i < count; ++i) {
      rows[i] = (top + i) * left.row_step;
      places[i] = (top + i) * width;
    }
    for (int k = 0; k < depth; k += kPanelDepth) {
      for (int n = 0; n < width; n += kTileRows) {
        const PanelProduct job{left.first + k * left.column_step,
                               {rows, places, count},
                               left.column_step,
                               workspace,
                               smaller(kPanelDepth, depth - k),
                               smaller(kTileRows, width - n),
                               result + n,
                               0};
        pack({right.first + k * right.row_step + n * right.column_step, right.row_step,
              right.column_step},
             job.depth, job.width, workspace);
        panel_product(job);
      }
    }
  }
}

}  // namespace baleen::cpu::inline BALEEN_ISA
