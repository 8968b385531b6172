#pragma once

// Writes the steps that compute a stage's columns. Consecutive element-wise operators of one width
// form a chain, which runs strip by strip so that its intermediate values never leave L1.

#include <algorithm>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "baleen/tensor/plan/columns.hpp"
#include "baleen/tensor/plan/step_order.hpp"

namespace baleen::plan {

/// Where the values of each unbatched node, and of each input, are.
using Addresses = std::unordered_map<const Node*, Address>;

class TileProgram {
 public:
  TileProgram(const Columns& columns, const Addresses& addresses, int tile_rows)
      : columns_(columns),
        addresses_(addresses),
        tile_rows_(tile_rows),
        strip_of_(columns.size()) {}

  /// Computes the live columns of a batched node.
  void compute(const Node& node) {
    const List live = columns_.live_in(node);
    if (live.empty()) return;
    switch (columns_[live[0]].origin) {
      case Origin::kLoad: return load(node, live);
      case Origin::kProduct: return multiply(node, live);
      default: return extend_chain(node, live);
    }
  }

  void append(Step step) {
    finish_chain();
    steps_.push_back(std::move(step));
  }

  Steps finish() {
    finish_chain();
    return in_early_order(std::move(steps_), columns_.size());
  }

 private:
  using Origin = Column::Origin;
  using List = Columns::List;
  static constexpr int kStripColumns = 16;

  struct Link {
    const Node* node;
    List columns;
  };

  /// One step for each stretch of live values that lie side by side in the source rows.
  void load(const Node& node, const List& live) {
    const int width = node.shape[-1];
    for (int begin = 0, end = 0; begin < count_of(live); begin = end) {
      const int first = columns_[live[begin]].index;
      const int longest = std::min(tile_rows_, width - first % width);
      while (end < count_of(live) && end - begin < longest &&
             columns_[live[end]].index == first + end - begin) {
        ++end;
      }
      Step step{.kind = StepKind::kLoad, .writes = {live.begin() + begin, live.begin() + end}};
      if (node.kind == Kind::kInput) {
        step.lookups.push_back({addresses_.at(&node) + first, width, kRowIds});
      }
      for (std::size_t at = 0; at < node.inputs.size(); at += 2) {
        const int id_column = columns_[columns_.of(node.inputs[at + 1])[first / width]].index;
        step.lookups.push_back({address_of(node.inputs[at]) + first % width, width, id_column});
      }
      append(std::move(step));
    }
  }

  void multiply(const Node& node, const List& live) {
    const int weight_row = node.inputs[1].shape()[1];
    for (auto column = live.begin(); column != live.end();) {
      const int factors = columns_.operands(*column)[0];
      Step step{.kind = StepKind::kMatmul,
                .address = address_of(node.inputs[1]),
                .stride = weight_row,
                .transposed = node.transposed};
      const std::span<const int> inputs = columns_.operands(factors);
      for (int k = 0; k < count_of(inputs); ++k) {
        if (inputs[k] == kZeroColumn) continue;
        step.reads.push_back(inputs[k]);
        step.read_places.push_back(node.transposed ? k : k * weight_row);
      }
      for (; column != live.end() && columns_.operands(*column)[0] == factors; ++column) {
        step.writes.push_back(*column);
        step.write_places.push_back(columns_[*column].index * (node.transposed ? weight_row : 1));
      }
      append(std::move(step));
    }
  }

  void extend_chain(const Node& node, const List& live) {
    if (!fits_chain(live)) finish_chain();
    for (int i = 0; i < count_of(live); ++i) strip_of_[live[i]] = i / kStripColumns;
    chain_.push_back({&node, live});
  }

  /// Whether no column needs a value from a later strip of the chain.
  bool fits_chain(const List& live) const {
    if (chain_.empty() || chain_[0].columns.size() != live.size()) return false;
    for (int i = 0; i < count_of(live); ++i) {
      const auto comes_later = [&](int operand) { return strip_of_[operand] > i / kStripColumns; };
      if (std::ranges::any_of(columns_.operands(live[i]), comes_later)) return false;
    }
    return true;
  }

  void finish_chain() {
    const int width = chain_.empty() ? 0 : count_of(chain_[0].columns);
    for (int first = 0; first < width; first += kStripColumns) {
      const int count = std::min(kStripColumns, width - first);
      for (const Link& link : chain_) {
        steps_.push_back(elementwise(*link.node, std::span(link.columns).subspan(first, count)));
      }
    }
    for (const Link& link : chain_) {
      for (const int column : link.columns) strip_of_[column] = 0;
    }
    chain_.clear();
  }

  Step elementwise(const Node& node, std::span<const int> strip) const {
    Step step{.writes = {strip.begin(), strip.end()}};
    step.reads.reserve(strip.size() * columns_[strip[0]].count);
    for (const int each : strip) {
      const Column& column = columns_[each];
      for (const int operand : columns_.operands(each)) step.reads.push_back(operand);
      if (column.origin == Origin::kSum) {
        step.kind = StepKind::kSum;
        step.terms.reserve(2 * strip.size());
        step.terms.push_back(column.index);
        step.terms.push_back((column.count - column.index) / 2);
      } else if (column.origin == Origin::kSplat) {
        step.kind = StepKind::kSplat;
        step.address = address_of(node.inputs[0]);
        step.write_places.push_back(column.index);
      } else if (column.origin == Origin::kNoise) {
        step.kind = StepKind::kNoise;
        step.write_places.push_back(column.index);
      } else {
        step.primitive = column.index;
      }
    }
    return step;
  }

  Address address_of(const Tensor& x) const { return addresses_.at(x.node()); }

  const Columns& columns_;
  const Addresses& addresses_;
  int tile_rows_;
  Steps steps_;
  std::vector<Link> chain_;
  /// 0 for a column outside the chain.
  List strip_of_;
};

}  // namespace baleen::plan
