#pragma once

// Walks down trees of any size. All the walks take turns, a few steps each and with no branch, so
// that their loads overlap: the rows of one tree, or the trees of one row.

#include <cstdint>

#include "baleen/cpu/learners/table.hpp"
#include "baleen/cpu/simd.hpp"

namespace baleen::cpu::inline BALEEN_ISA {

BALEEN_KERNEL void walk(const WalkJob& given) {
  constexpr int kTurns = 4;
  const WalkJob job = given;
  std::uint32_t* unfinished = job.workspace;
  for (int i = 0; i < job.count; ++i) unfinished[i] = i;
  for (int left = job.count; left > 0;) {
    for (int turn = 0; turn < kTurns; ++turn) {
      for (int i = 0; i < left; ++i) {
        const std::uint32_t each = unfinished[i];
        const WalkNode& node = job.nodes[job.at[each]];
        const std::uint8_t byte = job.columns[job.offsets[each] + node.test.column * kScoreBlock];
        job.at[each] = node.next + ((byte & node.test.mask) >= node.test.least ? 1 : 0);
      }
    }
    const int count = left;
    left = 0;
    for (int i = 0; i < count; ++i) {
      const std::uint32_t each = unfinished[i];
      unfinished[left] = each;
      left += job.nodes[job.at[each]].test.mask != 0 ? 1 : 0;
    }
  }
}

}  // namespace baleen::cpu::inline BALEEN_ISA
