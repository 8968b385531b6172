#pragma once

// The functions that a program's expressions can call. A new block is one entry in one of the
// lists.

#include "baleen/models/program/blocks/arithmetic.hpp"
#include "baleen/models/program/blocks/layers.hpp"
#include "baleen/models/program/blocks/losses.hpp"
#include "baleen/models/program/blocks/sequences.hpp"

namespace baleen::program {

inline const Blocks& blocks() {
  static const Blocks all = [] {
    Blocks merged;
    for (const auto list : {arithmetic_blocks, layer_blocks, sequence_blocks, loss_blocks})
      merged.merge(list());
    return merged;
  }();
  return all;
}

}  // namespace baleen::program
