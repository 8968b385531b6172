#pragma once

// Walks down trees of any size. Several walks take each step together, with no branch, so that
// their loads overlap: the trees of one row, or the rows of one tree.

#include <cstddef>
#include <cstdint>

#include "baleen/cpu/learners/table.hpp"
#include "baleen/cpu/simd.hpp"

namespace baleen::cpu {
inline namespace BALEEN_ISA {

BALEEN_KERNEL void make_keys(const double* values, int count, std::uint64_t* keys,
                             std::size_t step) {
  constexpr std::uint64_t kSign = std::uint64_t{1} << 63U;
  for (int i = 0; i < count; ++i) {
    const double value = values[i] + 0.0;  // -0 becomes 0.
    const auto bits = __builtin_bit_cast(std::int64_t, value);
    const std::uint64_t key = bits ^ (bits >> 63 | kSign);
    keys[i * step] = value == value ? key : 0;
    keys[i * step + 1] = value == value ? key : WalkNode::kLeaf - 1;
  }
}

template <bool HasSets>
std::uint32_t step_from(const WalkNode& node, const std::uint64_t* keys) {
  if constexpr (HasSets) {
    const std::uint64_t key = keys[node.input & ~WalkNode::kSetTest];
    const bool in_set = (key & node.operand) != 0, reaches = key >= node.operand;
    const bool is_set_test = node.input >= WalkNode::kSetTest;
    return node.next + ((is_set_test & in_set) | (!is_set_test & reaches));
  } else {
    return node.next + (keys[node.input] >= node.operand ? 1 : 0);
  }
}

template <bool HasSets, bool IsOneRow>
void walk_all(const WalkJob& given) {
  const WalkJob job = given;
  const std::size_t key_step = IsOneRow ? 0 : job.key_step;
  for (int first = 0; first < job.count; first += kWalks) {
    std::uint32_t at[kWalks];
    BALEEN_UNROLL for (int i = 0; i < kWalks; ++i) at[i] = job.roots[(first + i) * job.root_step];
    for (;;) {
      std::uint64_t all = WalkNode::kLeaf;
      BALEEN_UNROLL for (int i = 0; i < kWalks; ++i) {
        at[i] = step_from<HasSets>(job.nodes[at[i]], job.keys + (first + i) * key_step);
        all &= job.nodes[at[i]].operand;
      }
      if (all == WalkNode::kLeaf) break;
    }
    BALEEN_UNROLL for (int i = 0; i < kWalks; ++i) {
      job.values[first + i] =
          __builtin_bit_cast(float, static_cast<std::uint32_t>(job.nodes[at[i]].operand));
    }
  }
}

BALEEN_KERNEL void walk(const WalkJob& job) {
  if (job.key_step == 0)
    return job.has_sets ? walk_all<true, true>(job) : walk_all<false, true>(job);
  job.has_sets ? walk_all<true, false>(job) : walk_all<false, false>(job);
}

}  // namespace BALEEN_ISA
}  // namespace baleen::cpu
