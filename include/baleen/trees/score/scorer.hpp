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
#include "baleen/trees/score/walk_engine.hpp"

namespace baleen::trees {

class Scorer {
 public:
  using RowOutputs = std::array<double, kMostTreeOutputs>;

  explicit Scorer(TreeSum trees) : sum_(std::move(trees)) {
    if (std::ranges::any_of(sum_.trees, [](const Tree& tree) { return !tree.surrogates.empty(); }))
      return;
    walks_.emplace(sum_);
    blocks_ = BlockEngine::compile(sum_);
  }

  const TreeSum& sum() const { return sum_; }

  Outputs score(const Inputs& inputs, ThreadPool& pool) const {
    if (!walks_) {
      return score_blocks(inputs, pool, 1024,
                          [&](std::size_t first, std::size_t end, int /*thread*/, float* sums) {
                            for (std::size_t row = first; row < end; ++row)
                              add_plainly(sum_.row(inputs, row), sums + row - first, 1024);
                          });
    }
    if (blocks_ && inputs.rows >= BlockEngine::kRows / 4) {
      std::vector<AlignedVector<std::uint8_t>> scratch(pool.threads());
      return score_blocks(inputs, pool, BlockEngine::kRows,
                          [&](std::size_t first, std::size_t end, int thread, float* sums) {
                            scratch[thread].resize(blocks_->scratch_bytes());
                            blocks_->add_leaves(sum_, inputs, first, end, scratch[thread].data(),
                                                sums);
                          });
    }
    const std::size_t block = std::clamp<std::size_t>(inputs.rows, 1, walks_->rows_at_once());
    std::vector<WalkEngine::Scratch> scratch(pool.threads());
    return score_blocks(
        inputs, pool, block, [&](std::size_t first, std::size_t end, int thread, float* sums) {
          if (scratch[thread].keys.empty()) scratch[thread] = walks_->scratch(block);
          walks_->add_leaves(sum_, inputs, first, end, scratch[thread], sums, block);
        });
  }

  WalkEngine::Scratch row_scratch() const {
    return walks_ ? walks_->scratch(1) : WalkEngine::Scratch();
  }

  /// One row, with no allocation. Its numbers and ids are in the schema's order.
  RowOutputs score(const double* numbers, const std::int32_t* ids,
                   WalkEngine::Scratch& scratch) const {
    RowOutputs outputs{};
    if (walks_) {
      walks_->sum_leaves(sum_, numbers, ids, scratch, outputs.data());
    } else {
      std::array<float, kMostTreeOutputs> sums{};
      add_plainly(
          [&](int feature) {
            return feature < sum_.numbers ? numbers[feature]
                                          : sum_.value_of_id(feature, ids[feature - sum_.numbers]);
          },
          sums.data(), 1);
      std::ranges::copy(sums, outputs.begin());
    }
    sum_.finish(outputs);
    return outputs;
  }

 private:
  template <class ValueOf>
  void add_plainly(const ValueOf& value_of, float* sums, std::size_t stride) const {
    for (std::size_t i = 0; i < sum_.trees.size(); ++i)
      sums[i % sum_.outputs() * stride] += sum_.trees[i].nodes[sum_.trees[i].leaf(value_of)].value;
  }

  /// add(first, end, thread, sums) adds a block's leaves to sums[output * block + row - first].
  template <class Add>
  Outputs score_blocks(const Inputs& inputs, ThreadPool& pool, std::size_t block,
                       const Add& add) const {
    // A task takes a long run of rows, which the processor then fetches ahead.
    const std::size_t run =
        block * std::clamp<std::size_t>(inputs.rows / block / pool.threads() / 4, 1, 16);
    const int count = sum_.outputs();
    Outputs outputs(count);
    for (std::vector<double>& column : outputs) column.resize(inputs.rows);
    pool.run_blocks(inputs.rows, run, [&](std::size_t start, std::size_t stop, int thread) {
      Floats sums(count * block);
      for (std::size_t first = start; first < stop; first += block) {
        const std::size_t end = std::min(stop, first + block);
        std::ranges::fill(sums, 0);
        add(first, end, thread, sums.data());
        for (std::size_t row = first; row < end; ++row) {
          RowOutputs own{};
          for (int k = 0; k < count; ++k) own[k] = sums[k * block + row - first];
          sum_.finish(own);
          for (int k = 0; k < count; ++k) outputs[k][row] = own[k];
        }
      }
    });
    return outputs;
  }

  TreeSum sum_;
  /// Trees with surrogates have no engine.
  std::optional<WalkEngine> walks_;
  std::optional<BlockEngine> blocks_;
};

}  // namespace baleen::trees
