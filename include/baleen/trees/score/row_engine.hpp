#pragma once

// The engine for one row and shallow trees; cpu/learners/row_scoring.hpp has the method. It
// compares only the first bits of a value with those of a threshold. Where they are equal, about
// once in twenty rows of a large model, that one tree takes the plain walk.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "baleen/core/aligned.hpp"
#include "baleen/cpu/learners/kernels.hpp"
#include "baleen/trees/tree_sum.hpp"

namespace baleen::trees {

class RowEngine {
 public:
  using Word = cpu::NodeWord;

  /// Nothing if the trees do not suit it.
  static std::optional<RowEngine> compile(const TreeSum& sum) {
    RowEngine engine;
    for (const Tree& tree : sum.trees) {
      engine.depth_ = std::max(engine.depth_, tree.depth());
      if (engine.depth_ > Word::kDeepest) return {};
    }
    if (engine.kernel_ == nullptr || sum.features() > Word::kInputs) return {};
    engine.groups_ = static_cast<int>((sum.trees.size() + Word::kGroup - 1) / Word::kGroup);
    // No key is this high, so a node that only fills a tree up never ties.
    engine.words_.resize(engine.groups_ * engine.nodes() * Word::kGroup, INT32_MAX & Word::kHigh);
    engine.values_.resize(sum.trees.size() << engine.depth_);
    for (int feature = sum.numbers; feature < sum.features(); ++feature) {
      if (!sum.lists_ids(feature)) continue;
      if (sum.id_counts[feature - sum.numbers] > 32 - Word::kLowBits) return {};
      engine.id_inputs_.push_back(feature);
    }
    for (std::size_t i = 0; i < sum.trees.size(); ++i) engine.place(sum.trees[i], i, 0, 0);
    return engine;
  }

  std::size_t lanes() const { return std::size_t{1} * groups_ * Word::kGroup; }

  /// Finds each tree's leaf, or a negative number. `row` holds what the rules see of each feature,
  /// padded to Word::kInputs.
  void find_leaves(const double* row, int features, std::int32_t* leaves) const {
    kernel_({words_.data(), groups_, depth_, row, features, id_inputs_.data(),
             static_cast<int>(id_inputs_.size()), leaves});
  }

  float value(std::size_t tree, int leaf) const { return values_[(tree << depth_) + leaf]; }

 private:
  std::size_t nodes() const { return (std::size_t{1} << depth_) - 1; }

  /// Puts node `at` of tree number `index` at place `k` of the full tree, counted level by level.
  void place(const Tree& tree, std::size_t index, int at, std::size_t k) {
    const TreeNode& node = tree.nodes[at];
    if (k >= nodes()) {
      values_[(index << depth_) + k - nodes()] = node.value;
      return;
    }
    for (const int side : {0, 1})
      place(tree, index, node.is_leaf() ? at : node.low + side, 2 * k + 1 + side);
    if (node.is_leaf()) return;
    std::uint32_t word = node.rule.feature;
    if (node.rule.set < 0) {
      word |=
          Word::key(std::bit_cast<std::int32_t>(static_cast<float>(node.rule.threshold) + 0.0F)) |
          (node.missing_is_high ? 1 << Word::kMissingShift : 0);
    } else {
      word |= Word::kIsSet;
      for (const std::int32_t id : tree.sets[node.rule.set].high)
        word |= 1U << (Word::kLowBits + id);
    }
    const std::size_t width = std::bit_floor(k + 1), within = index % Word::kGroup;
    words_[(width - 1) * lanes() + (index - within) * width + (k + 1 - width) * Word::kGroup +
           within] = static_cast<std::int32_t>(word);
  }

  void (*kernel_)(const cpu::RowJob&) = cpu::learner_kernels().score_row;
  int depth_ = 1;
  int groups_ = 0;

  Ids words_;
  Floats values_;
  std::vector<int> id_inputs_;
};

}  // namespace baleen::trees
