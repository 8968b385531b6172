#pragma once

// A warp's product as the tensor-core instruction mma.m16n8k8 lays it out over the lanes.

#include "baleen/cuda/program.hpp"

namespace baleen::gpu {

inline constexpr int kProductDepth = 8;

/// One lane's share of a product. Lanes form eight groups of four.
struct Fragments {
  BALEEN_FORMULA explicit Fragments(int lane) : group(lane / 4), place(lane % 4) {}

  /// Reads the factors at depths k ... k + 7, with zeros from `depth` on.
  template <class Left, class Right>
  BALEEN_FORMULA void load(int k, int depth, const Left& left_at, const Right& right_at) {
    for (int half = 0; half < 2; ++half) {
      const int at = k + place + 4 * half;
      left[2 * half] = at < depth ? left_at(group, at) : 0.0F;
      left[2 * half + 1] = at < depth ? left_at(group + 8, at) : 0.0F;
      right[half] = at < depth ? right_at(at, group) : 0.0F;
    }
  }

  /// The same sums in plain float32, with no tensor core.
  template <class Left, class Right>
  BALEEN_FORMULA void multiply_strictly(int depth, const Left& left_at, const Right& right_at) {
    for (int k = 0; k < depth; ++k) {
      for (int i = 0; i < 4; ++i) sums[i] += left_at(row(i), k) * right_at(k, column(i));
    }
  }

  template <class Store>
  BALEEN_FORMULA void store(const Store& to) const {
    for (int i = 0; i < 4; ++i) to(row(i), column(i), sums[i]);
  }

  BALEEN_FORMULA int row(int i) const { return group + 8 * (i / 2); }
  BALEEN_FORMULA int column(int i) const { return 2 * place + i % 2; }

  int group;
  int place;
  float left[4] = {};
  float right[2] = {};
  float sums[4] = {};
};

}  // namespace baleen::gpu
