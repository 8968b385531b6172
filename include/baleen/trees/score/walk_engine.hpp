#pragma once

// The engine for trees of any size; cpu/learners/walks.hpp has the method.

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "baleen/core/aligned.hpp"
#include "baleen/trees/score/byte_inputs.hpp"

namespace baleen::trees {

class WalkEngine {
 public:
  /// For this many walks at a time.
  struct Scratch {
    explicit Scratch(std::size_t walks = 0) : offsets(walks), at(walks), workspace(walks) {}

    Rows offsets;
    Rows at;
    Rows workspace;
  };

  WalkEngine(const TreeSum& sum, const ByteInputs& bytes) : block_size_(bytes.size()) {
    std::size_t nodes = 0;
    for (const Tree& tree : sum.trees) nodes += tree.size();
    nodes_.reserve(nodes);
    values_.reserve(nodes);
    for (const Tree& tree : sum.trees) add(tree, bytes);
  }

  /// Adds the leaves of the rows in some blocks to sums[output * stride + row].
  void add_leaves(const std::uint8_t* blocks, std::size_t rows, int outputs, Scratch& scratch,
                  float* sums, std::size_t stride) const {
    for (std::size_t row = 0; row < rows; ++row)
      scratch.offsets[row] = row / ByteInputs::kRows * block_size_ + row % ByteInputs::kRows;
    for (std::size_t tree = 0; tree < roots_.size(); ++tree) {
      std::fill_n(scratch.at.begin(), rows, roots_[tree]);
      walk(blocks, rows, scratch);
      float* own = sums + tree % outputs * stride;
      for (std::size_t row = 0; row < rows; ++row) own[row] += values_[scratch.at[row]];
    }
  }

  /// Leaves in scratch.at each tree's leaf for the first row of a block. The scratch's offsets must
  /// be 0.
  void find_leaves(const std::uint8_t* block, Scratch& scratch) const {
    std::ranges::copy(roots_, scratch.at.begin());
    walk(block, roots_.size(), scratch);
  }

  float value(std::uint32_t leaf) const { return values_[leaf]; }

 private:
  void walk(const std::uint8_t* blocks, std::size_t count, Scratch& scratch) const {
    cpu::learner_kernels().walk({nodes_.data(), blocks, scratch.offsets.data(), scratch.at.data(),
                                 scratch.workspace.data(), static_cast<int>(count)});
  }

  /// A rule of several tests becomes a chain: where one fails the row goes to the next, and where
  /// it holds, to a copy of the high child. So children are made first.
  void add(const Tree& tree, const ByteInputs& bytes) {
    const auto root = static_cast<std::uint32_t>(nodes_.size());
    roots_.push_back(root);
    nodes_.resize(root + tree.size());
    for (const TreeNode& node : tree.nodes) values_.push_back(node.value);
    for (int at = tree.size() - 1; at >= 0; --at) {
      const TreeNode& node = tree.nodes[at];
      const std::uint32_t low = root + node.low;
      cpu::WalkNode first{node.is_leaf() ? root + at : low, {0, 0, 1}};
      const auto prepend = [&](cpu::ByteTest test) {
        if (first.test.mask != 0) {
          const cpu::WalkNode high = nodes_[low + 1];
          nodes_.insert(nodes_.end(), {first, high});
          values_.insert(values_.end(), {0, tree.nodes[node.low + 1].value});
          first.next = static_cast<std::uint32_t>(nodes_.size() - 2);
        }
        first.test = test;
      };
      if (!node.is_leaf()) bytes.each_test(tree, node, prepend);
      nodes_[root + at] = first;
    }
  }

  std::size_t block_size_;
  AlignedVector<cpu::WalkNode> nodes_;
  Floats values_;
  Rows roots_;
};

}  // namespace baleen::trees
