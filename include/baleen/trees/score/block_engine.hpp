#pragma once

// The engine for many rows and small trees; cpu/learners/block_scoring.hpp has the method. It takes
// trees of up to 256 leaves, with up to 254 thresholds for a feature, and no surrogates.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "baleen/core/aligned.hpp"
#include "baleen/trees/thresholds.hpp"
#include "baleen/trees/tree_sum.hpp"

namespace baleen::trees {

class BlockEngine {
 public:
  static constexpr std::size_t kRows = cpu::kScoreBlock;

  /// Nothing if the trees do not suit it.
  static std::optional<BlockEngine> compile(const TreeSum& sum) {
    // A test of a block costs a row far less than a step of a walk, but every test runs.
    constexpr std::size_t kTestsForAStep = 32;
    std::vector<std::vector<double>> thresholds(sum.features());
    std::size_t steps = 0;
    for (const Tree& tree : sum.trees) {
      if (tree.leaves() > 256) return {};
      steps += std::bit_width(static_cast<unsigned>(tree.leaves()));
      for (const TreeNode& node : tree.nodes) {
        if (!node.is_leaf() && node.rule.set < 0)
          thresholds[node.rule.feature].push_back(node.rule.threshold);
      }
    }
    BlockEngine engine;
    for (std::vector<double>& rising : thresholds) {
      std::ranges::sort(rising);
      rising.erase(std::unique(rising.begin(), rising.end()), rising.end());
      if (rising.size() > Thresholds::kMost) return {};
      engine.sources_.push_back({Thresholds(std::move(rising))});
    }
    for (const Tree& tree : sum.trees) {
      engine.add(tree);
      if (engine.tests_.size() > kTestsForAStep * steps) return {};
    }
    return engine;
  }

  std::size_t scratch_bytes() const { return columns_ * kRows; }

  /// Adds the leaves of up to kRows rows to sums[output * kRows + row - first].
  void add_leaves(const TreeSum& sum, const Inputs& inputs, std::size_t first, std::size_t end,
                  std::uint8_t* scratch, float* sums) const {
    for (int feature = 0; feature < sum.features(); ++feature) {
      const Source& source = sources_[feature];
      if (source.columns.empty()) continue;
      if (feature < sum.numbers) {
        write_bins(source, inputs.numbers[feature].subspan(first, end - first), scratch);
        continue;
      }
      const auto ids = inputs.ids[feature - sum.numbers].subspan(first, end - first);
      if (sum.lists_ids(feature)) {
        write_bits(source, ids, scratch);
        continue;
      }
      std::array<double, kRows> values;
      std::ranges::transform(ids, values.begin(),
                             [&](int id) { return sum.value_of_id(feature, id); });
      write_bins(source, {values.data(), ids.size()}, scratch);
    }
    cpu::learner_kernels().score_block({trees_.data(), static_cast<int>(trees_.size()),
                                        tests_.data(), leaves_.data(), scratch, sums,
                                        sum.outputs()});
  }

 private:
  /// The columns of bytes that one feature gives. A number's column 0 has a missing value as the
  /// lowest byte, and column 1 as the highest. A category's column k has a bit for each of the ids
  /// 8k to 8k + 7.
  struct Source {
    Thresholds thresholds;
    std::map<int, std::uint32_t> columns{};
  };

  static void write_bins(const Source& source, std::span<const double> values,
                         std::uint8_t* scratch) {
    std::array<std::uint8_t, kRows> bins{};
    source.thresholds.find(values, bins.data());
    for (const auto& [missing_is_high, column] : source.columns) {
      const std::uint8_t if_missing = missing_is_high != 0 ? 255 : 0;
      std::uint8_t* bytes = scratch + column;
      for (std::size_t i = 0; i < kRows; ++i) bytes[i] = bins[i] == 0 ? if_missing : bins[i];
    }
  }

  static void write_bits(const Source& source, std::span<const std::int32_t> ids,
                         std::uint8_t* scratch) {
    std::array<std::int32_t, kRows> eights{};
    std::array<std::uint8_t, kRows> bits{};
    for (std::size_t i = 0; i < ids.size(); ++i)
      eights[i] = ids[i] >> 3, bits[i] = 1 << (ids[i] & 7);
    for (const auto& [number, column] : source.columns) {
      const int eight = number;  // A copy, which the bytes cannot alias.
      std::uint8_t* bytes = scratch + column;
      for (std::size_t i = 0; i < kRows; ++i) bytes[i] = eights[i] == eight ? bits[i] : 0;
    }
  }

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

  void add(const Tree& tree) {
    const std::size_t first_test = tests_.size(), first_leaf = leaves_.size();
    const bool oblivious = is_oblivious(tree);
    if (oblivious) {
      for (int width = 1; width < tree.leaves(); width *= 2)
        add_tests(tree, tree.nodes[width - 1], 0, tree.leaves() / width / 2);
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
        add_tests(tree, node, first_below[at], first_below[node.low + 1]);
      }
    }
    const int padded =
        std::max<int>(cpu::kShortestTable, std::bit_ceil(static_cast<unsigned>(tree.leaves())));
    leaves_.resize(first_leaf + padded);
    trees_.push_back({static_cast<int>(tests_.size() - first_test), padded, oblivious});
  }

  /// A set of ids takes a test for each byte of it; a row moves if any of them holds.
  void add_tests(const Tree& tree, const TreeNode& node, std::uint8_t from, std::uint8_t to) {
    Source& source = sources_[node.rule.feature];
    const auto column = [&](int number) {
      const auto [entry, is_new] = source.columns.emplace(number, columns_ * kRows);
      columns_ += is_new ? 1 : 0;
      return entry->second;
    };
    if (node.rule.set < 0) {
      tests_.push_back({column(node.missing_is_high ? 1 : 0), 255,
                        source.thresholds.byte_from(node.rule.threshold), from, to});
      return;
    }
    for (int last = -1; const std::int32_t id : tree.sets[node.rule.set].high) {
      if (std::exchange(last, id / 8) != id / 8) tests_.push_back({column(id / 8), 0, 1, from, to});
      tests_.back().mask |= 1U << id % 8;
    }
  }

  std::vector<Source> sources_;
  std::size_t columns_ = 0;
  std::vector<cpu::ByteTree> trees_;
  std::vector<cpu::ByteTest> tests_;
  Floats leaves_;
};

}  // namespace baleen::trees
