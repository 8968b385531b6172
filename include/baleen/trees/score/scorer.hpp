#pragma once

// Chooses an engine. All of them reach the same leaves and add them as floats in the order of the
// trees, so a row's score has the same bits whichever runs.

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "baleen/trees/score/block_engine.hpp"
#include "baleen/trees/score/row_engine.hpp"
#include "baleen/trees/score/walk_engine.hpp"

namespace baleen::trees {

class Scorer {
 public:
  static_assert(RowOutputs().size() >= kMostTreeOutputs);
  static constexpr std::size_t kBlock = ByteInputs::kRows;
  /// Fewer rows than this are not worth a block.
  static constexpr std::size_t kFewestInBlock = kBlock / 8;

  struct alignas(128) BatchScratch {
    AlignedVector<std::uint8_t> blocks;
    Floats sums;
    WalkEngine::Scratch walks;
  };

  struct RowScratch {
    /// The row to score: for each feature, what the rules see of it.
    AlignedVector<double> values;
    Ids lanes{};
    AlignedVector<std::uint8_t> block{};
    WalkEngine::Scratch walks{};
  };

  /// Trees with surrogates take the plain walk.
  explicit Scorer(TreeSum trees) : sum_(std::move(trees)), bytes_(sum_) {
    const bool has_surrogates =
        std::ranges::any_of(sum_.trees, [](const Tree& tree) { return !tree.surrogates.empty(); });
    if (has_surrogates || !bytes_.are_few_enough()) return;
    walks_.emplace(sum_, bytes_);
    blocks_ = BlockEngine::compile(sum_, bytes_);
    rows_ = RowEngine::compile(sum_);
  }

  const TreeSum& sum() const { return sum_; }

  Outputs score(const Inputs& inputs, ThreadPool& pool) const {
    Outputs outputs(sum_.outputs());
    for (std::vector<double>& column : outputs) column.resize(inputs.rows);
    // A walk keeps many rows' bytes in the second-level cache while the trees stream past.
    const std::size_t blocks_in_cache = std::max<std::size_t>(1, (1 << 19) / bytes_.size());
    const std::size_t blocks = std::clamp<std::size_t>(inputs.rows / kBlock / pool.threads() / 2, 1,
                                                       std::min<std::size_t>(32, blocks_in_cache));
    std::vector<BatchScratch> scratch(pool.threads());
    pool.run_blocks(inputs.rows, blocks * kBlock,
                    [&](std::size_t first, std::size_t end, int thread) {
                      const bool by_blocks = blocks_ && inputs.rows >= kFewestInBlock;
                      const std::size_t step = by_blocks ? kBlock : blocks * kBlock;
                      for (; first < end; first += step)
                        score_part(inputs, first, std::min(end, first + step), by_blocks,
                                   scratch[thread], outputs);
                    });
    return outputs;
  }

  RowScratch row_scratch() const {
    RowScratch scratch{AlignedVector<double>(std::max(sum_.features(), RowEngine::Word::kInputs))};
    if (rows_) {
      scratch.lanes.resize(rows_->lanes());
    } else if (walks_) {
      scratch.block.resize(bytes_.size());
      scratch.walks = WalkEngine::Scratch(sum_.trees.size());
    }
    return scratch;
  }

  /// It allocates nothing.
  RowOutputs score(RowScratch& row) const {
    const auto plainly = [&](std::size_t tree) {
      return plain_leaf(tree, [&](int feature) { return row.values[feature]; });
    };
    if (rows_) {
      rows_->find_leaves(row.values.data(), sum_.features(), row.lanes.data());
      return add_up([&, leaves = row.lanes.data()](std::size_t tree) {
        return leaves[tree] >= 0 ? rows_->value(tree, leaves[tree]) : plainly(tree);
      });
    }
    if (!walks_) return add_up(plainly);
    bytes_.write(row.values, row.block.data());
    walks_->find_leaves(row.block.data(), row.walks);
    return add_up([&](std::size_t tree) { return walks_->value(row.walks.at[tree]); });
  }

  /// From kFewestInBlock to kBlock rows. It allocates only the first time that it sees so many.
  void score_block(const Inputs& inputs, BatchScratch& scratch, Outputs& outputs) const {
    score_part(inputs, 0, inputs.rows, blocks_.has_value(), scratch, outputs);
  }

 private:
  template <class ValueOf>
  [[gnu::noinline]] float plain_leaf(std::size_t tree, const ValueOf& value_of) const {
    return sum_.trees[tree].nodes[sum_.trees[tree].leaf(value_of)].value;
  }

  template <class LeafOf>
  RowOutputs add_up(const LeafOf& leaf_of) const {
    RowOutputs outputs{};
    for (std::size_t k = 0, trees = sum_.trees.size(), count = sum_.outputs(); k < count; ++k) {
      float total = 0;
      for (std::size_t tree = k; tree < trees; tree += count) total += leaf_of(tree);
      outputs[k] = total;
    }
    sum_.finish(outputs);
    return outputs;
  }

  void score_part(const Inputs& inputs, std::size_t first, std::size_t end, bool by_blocks,
                  BatchScratch& scratch, Outputs& outputs) const {
    const std::size_t rows = end - first, blocks = (rows + kBlock - 1) / kBlock,
                      stride = blocks * kBlock;
    const int count = sum_.outputs();
    scratch.sums.assign(count * stride, 0);
    float* sums = scratch.sums.data();
    if (walks_) scratch.blocks.resize(blocks * bytes_.size());
    for (std::size_t i = 0; walks_ && i < blocks; ++i)
      bytes_.write(sum_, inputs, first + i * kBlock, std::min(end, first + (i + 1) * kBlock),
                   &scratch.blocks[i * bytes_.size()]);
    if (by_blocks) {
      blocks_->add_leaves(scratch.blocks.data(), count, sums);
    } else if (walks_) {
      if (scratch.walks.at.size() < rows) scratch.walks = WalkEngine::Scratch(rows);
      walks_->add_leaves(scratch.blocks.data(), rows, count, scratch.walks, sums, stride);
    } else {
      for (std::size_t tree = 0; tree < sum_.trees.size(); ++tree) {
        for (std::size_t i = 0; i < rows; ++i)
          sums[tree % count * stride + i] += plain_leaf(tree, sum_.row(inputs, first + i));
      }
    }
    for (std::size_t i = 0; i < rows; ++i) {
      RowOutputs own{};
      for (int k = 0; k < count; ++k) own[k] = sums[k * stride + i];
      sum_.finish(own);
      for (int k = 0; k < count; ++k) outputs[k][first + i] = own[k];
    }
  }

  TreeSum sum_;
  ByteInputs bytes_;
  std::optional<WalkEngine> walks_;
  std::optional<BlockEngine> blocks_;
  std::optional<RowEngine> rows_;
};

}  // namespace baleen::trees
