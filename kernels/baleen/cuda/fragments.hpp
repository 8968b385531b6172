#pragma once

#include "baleen/cuda/pack.hpp"

namespace baleen::gpu {

/// Tensor cores drop the last 13 bits of a factor, and scaling it by this first makes that
/// unbiased. The instruction that rounds is eight times slower.
inline constexpr float kTf32Rounding = 1 + 0.72F * 0x1p-11F;

/// One lane's share of a warp's product of Height x Depth by Depth x Width tensor-core shapes, as
/// the instruction mma.m16n8k8 lays them out. Lanes form eight groups of four places. In one shape:
///
///   left[2 * h + i]   is row group + 8 i, at depth place + 4 h
///   right[h]          is column group, at that depth
///   sums[2 * i + j]   is row group + 8 i, column 2 place + j
///
/// A caller may number rows, columns and depths as it likes, if it does so alike in all three.
template <int Height, int Width, int Depth>
struct Fragments {
  static constexpr int kDepth = Depth;

  BALEEN_FORMULA explicit Fragments(int lane) : group(lane / 4), place(lane % 4) {}

  /// Calls multiply(left, right, sums) for each shape.
  template <class Multiply>
  BALEEN_FORMULA void for_each_shape(const Multiply& multiply) {
    BALEEN_DEVICE_UNROLL(Depth * Height * Width)
    for (int i = 0; i < Depth * Height * Width; ++i) {
      const int k = i / (Height * Width);
      const int m = i / Width % Height;
      multiply(left[k][m], right[k][i % Width], sums[m][i % Width]);
    }
  }

  int group;
  int place;
  float left[Depth][Height][4] = {};
  float right[Depth][Width][2] = {};
  float sums[Height][Width][4] = {};
};

}  // namespace baleen::gpu
