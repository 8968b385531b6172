#pragma once

// The engine for many rows and trees of up to 256 leaves; cpu/learners/block_scoring.hpp has the
// method.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include "baleen/core/aligned.hpp"
#include "baleen/trees/score/byte_inputs.hpp"

namespace baleen::trees {

class BlockEngine {
 public:
  /// Nothing if the trees do not suit it.
  static std::optional<BlockEngine> compile(const TreeSum& sum, const ByteInputs& bytes) {
    // A test of a block costs a row far less than a step of a walk, but every test runs.
    constexpr std::size_t kTestsForAStep = 32;
    std::size_t steps = 0;
    for (const Tree& tree : sum.trees) {
      if (tree.leaves() > 256) return {};
      steps += std::bit_width(static_cast<unsigned>(tree.leaves()));
    }
    BlockEngine engine;
    for (const Tree& tree : sum.trees) {
      engine.add(tree, bytes);
      if (engine.moves_.size() > kTestsForAStep * steps) return {};
    }
    return engine;
  }

  /// Adds the leaves of one block of rows to sums[output * ByteInputs::kRows + row].
  void add_leaves(const std::uint8_t* block, int outputs, float* sums) const {
    cpu::learner_kernels().score_block({trees_.data(), static_cast<int>(trees_.size()),
                                        moves_.data(), leaves_.data(), block, sums, outputs});
  }

 private:
  static bool is_oblivious(const Tree& tree) {
    if (!std::has_single_bit(static_cast<unsigned>(tree.leaves()))) return false;
    for (int at = 0; at + 1 < tree.leaves(); ++at) {
      const TreeNode& node = tree.nodes[at];
      const TreeNode& first = tree.nodes[std::bit_floor(at + 1U) - 1];
      if (node.low != 2 * at + 1 || node.rule.feature != first.rule.feature ||
          node.rule.threshold != first.rule.threshold ||
          node.missing_is_high != first.missing_is_high ||
          (node.rule.set >= 0 && tree.sets[node.rule.set].high != tree.sets[first.rule.set].high)) {
        return false;
      }
    }
    return true;
  }

  void add(const Tree& tree, const ByteInputs& bytes) {
    const auto add_moves = [&](const TreeNode& node, std::uint8_t from, std::uint8_t to) {
      bytes.each_test(tree, node, [&](cpu::ByteTest test) { moves_.push_back({test, from, to}); });
    };
    const std::size_t first_move = moves_.size(), first_leaf = leaves_.size();
    const bool oblivious = is_oblivious(tree);
    if (oblivious) {
      for (int width = 1; width < tree.leaves(); width *= 2)
        add_moves(tree.nodes[width - 1], 0, tree.leaves() / width / 2);
      for (int at = tree.leaves() - 1; at < tree.size(); ++at)
        leaves_.push_back(tree.nodes[at].value);
    } else {
      std::vector<int> leaves_below(tree.size(), 1);
      for (int at = tree.size() - 1; at >= 0; --at) {
        const int low = tree.nodes[at].low;
        if (low > 0) leaves_below[at] = leaves_below[low] + leaves_below[low + 1];
      }
      leaves_.resize(first_leaf + tree.leaves());
      std::vector<int> first_below(tree.size());
      for (int at = 0; at < tree.size(); ++at) {
        const TreeNode& node = tree.nodes[at];
        if (node.is_leaf()) {
          leaves_[first_leaf + first_below[at]] = node.value;
          continue;
        }
        first_below[node.low] = first_below[at];
        first_below[node.low + 1] = first_below[at] + leaves_below[node.low];
        add_moves(node, first_below[at], first_below[node.low + 1]);
      }
    }
    const int padded =
        std::max(cpu::kShortestTable, static_cast<int>(std::bit_ceil(0U + tree.leaves())));
    leaves_.resize(first_leaf + padded);
    trees_.push_back({static_cast<int>(moves_.size() - first_move), padded, oblivious});
  }

  std::vector<cpu::BlockTree> trees_;
  std::vector<cpu::LeafMove> moves_;
  Floats leaves_;
};

}  // namespace baleen::trees
