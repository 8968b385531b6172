#pragma once

// Scores a block of rows with small trees. Each value becomes a byte, its place among the model's
// thresholds; every test of a tree then runs on a register of rows, with no branch.

#include <cstdint>

#include "baleen/cpu/learners/lookup.hpp"

namespace baleen::cpu::inline BALEEN_ISA {

inline std::uint8_t exact_bin(const Thresholds& thresholds, double value) {
  if (value != value) return 0;
  int low = 0;
  for (int high = thresholds.count; low < high;) {
    const int middle = (low + high) / 2;
    value >= thresholds.exact[middle] ? low = middle + 1 : high = middle;
  }
  return static_cast<std::uint8_t>(low + 1);
}

/// Goes down the search tree from `node`, which is one of the Width at its level. The node is kept
/// as a float, because xsimd 8 cannot apply a comparison of floats to integers.
template <int Width>
void descend(const Thresholds& thresholds, const Vector& value, Vector& node, Vector& clearance) {
  if (Width >> thresholds.depth != 0) return;
  const Vector threshold = lookup<Width>(thresholds.tree + Width, xsimd::to_int(node));
  node = node + node + xsimd::select(value > threshold, Vector(1.0F), Vector(0.0F));
  clearance = xsimd::select(value == threshold, Vector(0.0F), clearance);
  if constexpr (Width < 128) descend<2 * Width>(thresholds, value, node, clearance);
}

/// Rounding to float keeps order, so it decides every comparison but a tie; those use the doubles.
BALEEN_KERNEL void find_bins(const Thresholds& given, const double* values, int count,
                             std::uint8_t* bins) {
  const Thresholds thresholds = given;
  int at = 0;
  for (; at + kLanes <= count; at += kLanes) {
    __builtin_prefetch(values + at + kScoreBlock);
    __builtin_prefetch(values + at + kScoreBlock + kLanes / 2);
    const Vector value = load_rounded(values + at);
    Vector node(1.0F), clearance(1.0F);
    descend<1>(thresholds, value, node, clearance);
    node -= Vector(static_cast<float>((1 << thresholds.depth) - 1));
    narrow(xsimd::to_int(xsimd::select(xsimd::isnan(value), Vector(0.0F), node)), bins + at);
    if (!xsimd::any(clearance == Vector(0.0F))) continue;
    for (int i = at; i < at + kLanes; ++i) bins[i] = exact_bin(thresholds, values[i]);
  }
  for (; at < count; ++at) bins[at] = exact_bin(thresholds, values[at]);
}

using Bytes = xsimd::batch<std::uint8_t>;

/// Moves come with each parent before its children, and a node stands for the first leaf below it.
template <bool IsOblivious>
void find_leaves(const LeafMove* moves, int count, const std::uint8_t* columns,
                 std::uint8_t* leaves) {
  constexpr int kWidth = Bytes::size;
  constexpr int kAtOnce = smaller(8, kScoreBlock / kWidth);
  for (int first = 0; first < kScoreBlock; first += kAtOnce * kWidth) {
    Bytes leaf[kAtOnce];
    BALEEN_UNROLL for (Bytes& each : leaf) each = Bytes(std::uint8_t{0});
    for (const LeafMove* move = moves; move != moves + count; ++move) {
      const std::uint8_t* column = columns + move->test.column * kScoreBlock + first;
      const Bytes mask(move->test.mask), least(move->test.least), from(move->from), to(move->to);
      BALEEN_UNROLL for (int v = 0; v < kAtOnce; ++v) {
        const Bytes byte = Bytes::load_aligned(column + v * kWidth) & mask;
        // Only AVX-512 compares unsigned bytes in one instruction.
        const auto holds = kLanes == 16 ? byte >= least : xsimd::max(byte, least) == byte;
        leaf[v] = IsOblivious ? xsimd::select(holds, leaf[v] | to, leaf[v])
                              : xsimd::select(holds & (leaf[v] == from), to, leaf[v]);
      }
    }
    BALEEN_UNROLL for (int v = 0; v < kAtOnce; ++v) leaf[v].store_aligned(leaves + first +
                                                                          v * kWidth);
  }
}

template <int Size>
void add_leaves(const float* values, int size, const std::uint8_t* leaves, float* sums) {
  if constexpr (Size < 256) {
    if (size > Size) return add_leaves<2 * Size>(values, size, leaves, sums);
  }
  for (int at = 0; at < kScoreBlock; at += kLanes)
    store(load<Vector>(sums + at) + lookup<Size>(values, widen(leaves + at)), sums + at);
}

BALEEN_KERNEL void score_block(const BlockJob& job) {
  const LeafMove* moves = job.moves;
  const float* values = job.leaves;
  for (int i = 0, output = 0; i < job.count; ++i) {
    const BlockTree tree = job.trees[i];
    alignas(64) std::uint8_t leaves[kScoreBlock];
    tree.is_oblivious ? find_leaves<true>(moves, tree.moves, job.columns, leaves)
                      : find_leaves<false>(moves, tree.moves, job.columns, leaves);
    add_leaves<kShortestTable>(values, tree.leaves, leaves, job.sums + output * kScoreBlock);
    moves += tree.moves;
    values += tree.leaves;
    output = output + 1 == job.outputs ? 0 : output + 1;
  }
}

}  // namespace baleen::cpu::inline BALEEN_ISA
