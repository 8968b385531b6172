#pragma once

// The engine for one row, and for trees of any size without surrogates; cpu/learners/walks.hpp has
// the method. A row is a list of keys: two for each feature, then a bit for each id of a category.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "baleen/core/aligned.hpp"
#include "baleen/core/radix_sort.hpp"
#include "baleen/cpu/learners/kernels.hpp"
#include "baleen/trees/tree_sum.hpp"

namespace baleen::trees {

class WalkEngine {
 public:
  /// What a thread needs to score some rows at a time.
  struct Scratch {
    AlignedVector<std::uint64_t> keys;
    Floats leaves;
  };

  explicit WalkEngine(const TreeSum& sum)
      : width_(2 * sum.features()), first_word_(sum.features()) {
    for (int feature = sum.numbers; feature < sum.features(); ++feature) {
      first_word_[feature] = width_;
      if (sum.lists_ids(feature)) width_ += (sum.id_counts[feature - sum.numbers] + 63) / 64;
    }
    std::size_t nodes = 1;
    for (const Tree& tree : sum.trees) nodes += tree.size();
    nodes_.reserve(nodes);
    nodes_.push_back({cpu::WalkNode::kLeaf, 0, 0});
    for (const Tree& tree : sum.trees) add(tree);
    roots_.resize(whole_walks(roots_.size()));
  }

  /// As many as keep their keys in the second-level cache.
  std::size_t rows_at_once() const {
    return whole_walks(std::min<std::size_t>(1024, 65536 / width_ + 1));
  }

  Scratch scratch(std::size_t rows) const {
    return {AlignedVector<std::uint64_t>(whole_walks(rows) * width_),
            Floats(std::max(whole_walks(rows), roots_.size()))};
  }

  /// Adds the leaves of some rows to sums[output * stride + row - first].
  void add_leaves(const TreeSum& sum, const Inputs& inputs, std::size_t first, std::size_t end,
                  Scratch& scratch, float* sums, std::size_t stride) const {
    const auto rows = static_cast<int>(end - first);
    std::uint64_t* keys = scratch.keys.data();
    for (int feature = 0; feature < sum.numbers; ++feature)
      kernels_->make_keys(&inputs.numbers[feature][first], rows, keys + 2 * feature, width_);
    for (int row = 0; row < rows; ++row)
      write_ids(
          sum, [&](int i) { return inputs.ids[i][first + row]; }, keys + row * width_);
    for (std::size_t tree = 0; tree < sum.trees.size(); ++tree) {
      kernels_->walk({nodes_.data(), has_sets_, &roots_[tree], 0, keys, width_,
                      static_cast<int>(whole_walks(rows)), scratch.leaves.data()});
      float* own = sums + tree % sum.outputs() * stride;
      for (int row = 0; row < rows; ++row) own[row] += scratch.leaves[row];
    }
  }

  /// The sums of one row's leaves. They are added in the same order as for many rows.
  void sum_leaves(const TreeSum& sum, const double* numbers, const std::int32_t* ids,
                  Scratch& scratch, double* sums) const {
    kernels_->make_keys(numbers, sum.numbers, scratch.keys.data(), 2);
    write_ids(
        sum, [&](int i) { return ids[i]; }, scratch.keys.data());
    kernels_->walk({nodes_.data(), has_sets_, roots_.data(), 1, scratch.keys.data(), 0,
                    static_cast<int>(roots_.size()), scratch.leaves.data()});
    const std::size_t trees = sum.trees.size(), outputs = sum.outputs();
    for (std::size_t output = 0; output < outputs; ++output) {
      float total = 0;
      for (std::size_t tree = output; tree < trees; tree += outputs) total += scratch.leaves[tree];
      sums[output] = total;
    }
  }

 private:
  static std::size_t whole_walks(std::size_t count) {
    return (count + cpu::kWalks - 1) / cpu::kWalks * cpu::kWalks;
  }

  template <class IdOf>
  void write_ids(const TreeSum& sum, const IdOf& id_of, std::uint64_t* keys) const {
    std::fill(keys + 2 * sum.features(), keys + width_, 0);
    for (int feature = sum.numbers; feature < sum.features(); ++feature) {
      const std::int32_t id = id_of(feature - sum.numbers);
      if (sum.lists_ids(feature)) {
        keys[first_word_[feature] + id / 64] = std::uint64_t{1} << id % 64;
      } else {
        keys[2 * feature] = keys[2 * feature + 1] = order_key(sum.value_of_id(feature, id));
      }
    }
  }

  /// Children come first, because a set may need a copy of one.
  void add(const Tree& tree) {
    const auto root = static_cast<std::uint32_t>(nodes_.size());
    roots_.push_back(root);
    nodes_.resize(root + tree.size());
    for (int at = tree.size() - 1; at >= 0; --at) {
      const TreeNode& node = tree.nodes[at];
      const std::uint32_t low = root + node.low;
      if (node.is_leaf()) {
        nodes_[root + at] = {cpu::WalkNode::kLeaf | std::bit_cast<std::uint32_t>(node.value), 0,
                             root + at};
      } else if (node.rule.set < 0) {
        nodes_[root + at] = {order_key(node.rule.threshold),
                             2U * node.rule.feature + (node.missing_is_high ? 1 : 0), low};
      } else {
        const cpu::WalkNode test = chain(tree.sets[node.rule.set].high, node.rule.feature, low);
        nodes_[root + at] = test;
      }
    }
  }

  /// A test for each word of the set. Where one fails the row goes to the next, and at last low.
  cpu::WalkNode chain(std::span<const std::int32_t> ids, int feature, std::uint32_t low) {
    has_sets_ = true;
    cpu::WalkNode test{0, cpu::WalkNode::kSetTest, low};
    for (const std::int32_t id : ids) {
      const auto input =
          static_cast<std::uint32_t>(first_word_[feature] + id / 64) | cpu::WalkNode::kSetTest;
      const std::uint64_t bit = std::uint64_t{1} << id % 64;
      // With its top half full, a word would pass for a leaf.
      if (test.operand != 0 &&
          (test.input != input || (test.operand | bit) >= cpu::WalkNode::kLeaf)) {
        const cpu::WalkNode high = nodes_[low + 1];
        nodes_.insert(nodes_.end(), {test, high});
        test = {0, input, static_cast<std::uint32_t>(nodes_.size() - 2)};
      }
      test = {test.operand | bit, input, test.next};
    }
    return test;
  }

  const cpu::LearnerKernels* kernels_ = &cpu::learner_kernels();
  /// The keys of one row.
  std::size_t width_;
  std::vector<std::size_t> first_word_;
  /// The first is a leaf of 0, which fills up the last walks.
  AlignedVector<cpu::WalkNode> nodes_;
  std::vector<std::uint32_t> roots_;
  bool has_sets_ = false;
};

}  // namespace baleen::trees
