#pragma once

// The features as columns of bytes, on which every rule of a model is one or more ByteTests.
//
// A number has a column for each run of up to 254 of its thresholds, and a second one where a rule
// sends missing values high. A category has a column for each eight ids, with a bit for each.

#include <algorithm>
#include <array>
#include <cstdint>

#include <span>
#include <utility>
#include <vector>

#include "baleen/trees/thresholds.hpp"
#include "baleen/trees/tree_sum.hpp"

namespace baleen::trees {

class ByteInputs {
 public:
  static constexpr std::size_t kRows = cpu::kScoreBlock;

  explicit ByteInputs(const TreeSum& sum) : sources_(sum.features()) {
    for (const Tree& tree : sum.trees) {
      for (const TreeNode& node : tree.nodes) {
        if (node.is_leaf()) continue;
        Source& source = sources_[node.rule.feature];
        if (node.rule.set < 0) note(source, node);
        if (node.rule.set >= 0)
          source.eights = (sum.id_counts[node.rule.feature - sum.numbers] + 7) / 8;
      }
    }
    for (Source& source : sources_) {
      tidy(source);
      source.first_column = columns_;
      for (std::size_t first = 0; first < source.rising.size(); first += Thresholds::kMost) {
        const auto run =
            std::span(source.rising)
                .subspan(first, std::min(Thresholds::kMost, source.rising.size() - first));
        source.runs.emplace_back(std::vector(run.begin(), run.end()));
        columns_ += source.copies;
      }
      columns_ += source.eights;
    }
  }

  /// If not, no engine can take the model.
  bool are_few_enough() const { return columns_ <= 1 << 14; }
  /// The bytes of one block.
  std::size_t size() const { return std::max<std::size_t>(1, columns_) * kRows; }

  /// Calls add(test) for each test of a node. A row goes high if any holds.
  template <class Add>
  void each_test(const Tree& tree, const TreeNode& node, const Add& add) const {
    const Source& source = sources_[node.rule.feature];
    if (node.rule.set < 0) {
      const std::size_t rank = place_of(source.rising, node.rule.threshold);
      const std::size_t column = source.first_column + rank / Thresholds::kMost * source.copies +
                                 (node.missing_is_high ? 1 : 0);
      return add(cpu::ByteTest{static_cast<std::uint16_t>(column), 255,
                               static_cast<std::uint8_t>(rank % Thresholds::kMost + 2)});
    }
    const std::vector<std::int32_t>& ids = tree.sets[node.rule.set].high;
    std::uint8_t mask = 0;
    for (std::size_t i = 0; i < ids.size(); ++i) {
      mask |= 1U << ids[i] % 8;
      if (i + 1 < ids.size() && ids[i + 1] / 8 == ids[i] / 8) continue;
      add(cpu::ByteTest{static_cast<std::uint16_t>(source.first_column + ids[i] / 8),
                        std::exchange(mask, 0), 1});
    }
  }

  /// Writes one block, of up to kRows rows.
  void write(const TreeSum& sum, const Inputs& inputs, std::size_t first, std::size_t end,
             std::uint8_t* block) const {
    for (int feature = 0; feature < sum.features(); ++feature) {
      const Source& source = sources_[feature];
      if (feature < sum.numbers) {
        write_bins<kRows>(source, inputs.numbers[feature].subspan(first, end - first), block);
        continue;
      }
      const auto ids = inputs.ids[feature - sum.numbers].subspan(first, end - first);
      if (source.eights > 0) write_bits<kRows>(source, ids, block);
      if (source.runs.empty()) continue;
      std::array<double, kRows> values;
      const double* level_values = sum.level_values[feature - sum.numbers].data();
      std::ranges::transform(ids, values.begin(), [&](int id) { return level_values[id]; });
      write_bins<kRows>(source, {values.data(), ids.size()}, block);
    }
  }

  /// Writes the first row of a block, given what the rules see of each feature.
  void write(std::span<const double> row, std::uint8_t* block) const {
    for (std::size_t feature = 0; feature < sources_.size(); ++feature) {
      write_bins<1>(sources_[feature], row.subspan(feature, 1), block);
      if (sources_[feature].eights == 0) continue;
      write_bits<1>(sources_[feature], std::array{static_cast<std::int32_t>(row[feature])}, block);
    }
  }

 private:
  struct Source {
    /// The first `sorted` are in order, and distinct.
    std::vector<double> rising;
    std::size_t sorted = 0;
    std::vector<Thresholds> runs;
    std::size_t first_column = 0;
    std::size_t copies = 1;
    /// The columns of a category whose ids are listed.
    std::size_t eights = 0;
  };

  /// As std::lower_bound, but with no branch to guess wrong.
  static std::size_t place_of(std::span<const double> rising, double value) {
    std::size_t first = 0;
    for (std::size_t count = rising.size() + 1; count > 1; count -= count / 2)
      first += count / 2 * (rising[first + count / 2 - 1] < value ? 1 : 0);
    return first;
  }

  /// A forest has millions of nodes but few thresholds, so known ones are not kept.
  static void note(Source& source, const TreeNode& node) {
    if (node.missing_is_high) source.copies = 2;
    const std::size_t place = place_of({source.rising.data(), source.sorted}, node.rule.threshold);
    if (place < source.sorted && source.rising[place] == node.rule.threshold) return;
    source.rising.push_back(node.rule.threshold);
    if (source.rising.size() > 2 * source.sorted + 16) tidy(source);
  }

  static void tidy(Source& source) {
    std::ranges::sort(source.rising);
    source.rising.erase(std::ranges::unique(source.rising).begin(), source.rising.end());
    source.sorted = source.rising.size();
  }

  template <std::size_t Rows>
  static void write_bins(const Source& source, std::span<const double> values,
                         std::uint8_t* block) {
    std::uint8_t* column = block + source.first_column * kRows;
    for (const Thresholds& run : source.runs) {
      run.find(values, column);
      for (std::size_t i = 0; source.copies == 2 && i < Rows; ++i)
        column[kRows + i] = column[i] == 0 ? 255 : column[i];
      column += source.copies * kRows;
    }
  }

  template <std::size_t Rows>
  static void write_bits(const Source& source, std::span<const std::int32_t> ids,
                         std::uint8_t* block) {
    std::uint8_t* first = block + source.first_column * kRows;
    for (std::size_t eight = 0; eight < source.eights; ++eight)
      std::fill_n(first + eight * kRows, Rows, 0);
    for (std::size_t i = 0; i < ids.size(); ++i) first[ids[i] / 8 * kRows + i] = 1U << ids[i] % 8;
  }

  std::vector<Source> sources_;
  std::size_t columns_ = 0;
};

}  // namespace baleen::trees
