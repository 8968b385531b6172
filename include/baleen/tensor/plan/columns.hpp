#pragma once

// The batched part of a graph, taken apart into one definition for each value of a row. At this
// grain rearrangements vanish, repeated work is shared, zeros drop out of sums and products, unused
// values are never computed, and products fuse into the sums that read them.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "baleen/math/primitives.hpp"
#include "baleen/tensor/plan/plan.hpp"

namespace baleen::plan {

/// The most values, of one row, that all the operators of a graph may hold between them.
inline constexpr int kMaxColumns = 1 << 23;

struct Column {
  enum class Origin { kConstant, kId, kLoad, kSplat, kNoise, kMap, kSum, kProduct, kFactors };

  Origin origin = Origin::kConstant;
  /// kMap: the primitive. kId, kNoise: a running number. Otherwise the place in the node's row.
  int index = 0;
  /// A kProduct has one operand: the kFactors that lists what its part of the row multiplies.
  std::vector<int> operands{};
  /// kSum: pairs of columns whose products are added to the operands.
  std::vector<int> factors{};
  float value = 0;
  int uses = 0;
};

class Columns {
 public:
  using Origin = Column::Origin;
  using List = std::vector<int>;

  explicit Columns(bool training) : training_(training) { constant(0); }

  /// Takes apart a batched node whose inputs were added before.
  void add(const Node& node) {
    budget_ -= node.shape.size();
    for (const Run& run : node.runs) budget_ -= run.count;
    require(budget_ >= 0, "the graph computes more than ", kMaxColumns, " values for each row");
    const int first = size();
    rows_[&node] = lower(node);
    defined_[&node] = {first, size()};
  }

  /// Keeps only what `roots` depend on, and fuses it.
  void optimize(const List& roots) {
    count_uses(roots);
    for (Column& column : columns_) {
      if (column.origin == Origin::kSum && column.uses > 0) absorb_terms(column);
    }
    count_uses(roots);
  }

  int size() const { return count_of(columns_); }
  int id_columns() const { return id_columns_; }
  const Column& operator[](int column) const { return columns_[column]; }
  const List& of(const Tensor& x) const { return rows_.at(x.node()); }

  /// The constants in use, and always zero, which pads rows. Their places are their numbers.
  std::vector<ConstantColumn> constants() const {
    std::vector<ConstantColumn> found;
    for (int column = 0; column < size(); ++column) {
      const Column& each = columns_[column];
      if (each.origin == Origin::kConstant && (each.uses > 0 || column == kZeroColumn))
        found.push_back({column, each.value});
    }
    return found;
  }

  /// The columns that `node` must compute.
  List live_in(const Node& node) const {
    List live;
    const auto [first, end] = defined_.at(&node);
    for (int column = first; column < end; ++column) {
      const Origin origin = columns_[column].origin;
      if (origin == Origin::kConstant || origin == Origin::kFactors) continue;
      if (columns_[column].uses > 0) live.push_back(column);
    }
    return live;
  }

 private:
  template <class Primitive>
  static constexpr int kOp = math::kPrimitive<Primitive>;

  List lower(const Node& node) {
    const int count = node.shape.size();
    switch (node.kind) {
      case Kind::kTraining: return {constant(training_ ? 1 : 0)};
      case Kind::kStopGradient: return of(node.inputs[0]);
      case Kind::kNoise:
        return fresh(Origin::kNoise, count, std::exchange(noises_, noises_ + count));
      case Kind::kMap: return lower_map(node);
      case Kind::kRemap: return lower_remap(node);
      case Kind::kMatmul: return lower_matmul(node);
      case Kind::kSpread: return lower_spread(node);
      default:
        if (!node.holds_ids) return fresh(Origin::kLoad, count);
        id_columns_ += count;
        return fresh(Origin::kId, count, id_columns_ - count);
    }
  }

  List lower_map(const Node& node) {
    List row(node.shape.size());
    for (int i = 0; i < count_of(row); ++i) {
      List operands;
      for (const Tensor& input : node.inputs) operands.push_back(of(input)[i]);
      row[i] = map(node.primitive, operands);
    }
    return row;
  }

  List lower_remap(const Node& node) {
    std::vector<List> terms(node.shape.size());
    for (const Run& run : node.runs) {
      const List& source = of(node.inputs[run.input]);
      for (int i = 0; i < run.count; ++i) terms[run.target(i)].push_back(source[run.source(i)]);
    }
    List row;
    for (const List& each : terms) row.push_back(sum(each));
    return row;
  }

  List lower_matmul(const Node& node) {
    const List& x = of(node.inputs[0]);
    const int depth = node.inputs[0].shape()[-1];
    List row;
    for (auto part = x.begin(); part != x.end(); part += depth) {
      const bool all_zero = std::count(part, part + depth, kZeroColumn) == depth;
      const int factors = define({.origin = Origin::kFactors, .operands = {part, part + depth}});
      for (int n = 0; n < node.shape[-1]; ++n) {
        row.push_back(
            all_zero ? kZeroColumn
                     : define({.origin = Origin::kProduct, .index = n, .operands = {factors}}));
      }
    }
    return row;
  }

  List lower_spread(const Node& node) {
    const Node& source = *node.inputs[0].node();
    if (source.kind == Kind::kConstant && source.shape.size() == 1) {
      return {constant(source.values[0])};
    }
    return fresh(Origin::kSplat, node.shape.size());
  }

  int map(int primitive, const List& x) {
    namespace op = math::primitive;
    if (primitive == kOp<op::Add>) return sum(x);
    if (primitive == kOp<op::Square>) return map(kOp<op::Multiply>, {x[0], x[0]});
    if (primitive == kOp<op::Negate>) {
      const Column& operand = columns_[x[0]];
      if (operand.origin == Origin::kConstant) return constant(0 - operand.value);
      if (operand.origin == Origin::kMap && operand.index == primitive) return operand.operands[0];
    }
    if (primitive == kOp<op::Multiply>) {
      if (x[0] == kZeroColumn || x[1] == kZeroColumn) return kZeroColumn;
      if (x[0] == constant(1)) return x[1];
      if (x[1] == constant(1)) return x[0];
    }
    if (primitive == kOp<op::Where>) {
      if (x[1] == x[2]) return x[1];
      if (columns_[x[0]].origin == Origin::kConstant) return x[columns_[x[0]].value > 0 ? 1 : 2];
    }
    return shared({.origin = Origin::kMap, .index = primitive, .operands = x});
  }

  int sum(List terms) {
    std::erase(terms, kZeroColumn);
    if (terms.size() <= 1) return terms.empty() ? kZeroColumn : terms[0];
    return shared({.origin = Origin::kSum, .operands = terms});
  }

  int constant(float value) { return shared({.index = std::bit_cast<int>(value), .value = value}); }

  /// The column with this definition, made if there is none yet.
  int shared(const Column& column) {
    List key = column.operands;
    key.push_back(static_cast<int>(column.origin));
    key.push_back(column.index);
    const auto [known, is_new] = by_definition_.try_emplace(std::move(key), size());
    return is_new ? define(column) : known->second;
  }

  int define(Column column) {
    columns_.push_back(std::move(column));
    return size() - 1;
  }

  List fresh(Origin origin, int count, int first_index = 0) {
    List row(count);
    for (int i = 0; i < count; ++i) row[i] = define({.origin = origin, .index = first_index + i});
    return row;
  }

  void count_uses(const List& roots) {
    for (Column& column : columns_) column.uses = 0;
    for (const int root : roots) ++columns_[root].uses;
    for (auto column = columns_.rbegin(); column != columns_.rend(); ++column) {
      if (column->uses == 0) continue;
      for (const int operand : column->operands) ++columns_[operand].uses;
      for (const int factor : column->factors) ++columns_[factor].uses;
    }
  }

  /// Moves into a sum the products and short sums that nothing else reads.
  void absorb_terms(Column& total) {
    constexpr std::size_t kLongestAbsorbed = 64;
    const auto append = [](List& to, const List& more) {
      to.insert(to.end(), more.begin(), more.end());
    };
    for (const int operand : std::exchange(total.operands, {})) {
      const Column& term = columns_[operand];
      const bool is_product =
          term.origin == Origin::kMap && term.index == kOp<math::primitive::Multiply>;
      const bool is_short_sum = term.origin == Origin::kSum &&
                                term.operands.size() + term.factors.size() <= kLongestAbsorbed;
      if (term.uses == 1 && is_product) {
        append(total.factors, term.operands);
      } else if (term.uses == 1 && is_short_sum) {
        append(total.operands, term.operands);
        append(total.factors, term.factors);
      } else {
        total.operands.push_back(operand);
      }
    }
  }

  bool training_;
  int id_columns_ = kRowIds + 1;
  int noises_ = 0;
  std::int64_t budget_ = kMaxColumns;
  std::vector<Column> columns_;
  std::map<List, int> by_definition_;
  std::unordered_map<const Node*, List> rows_;
  std::unordered_map<const Node*, std::pair<int, int>> defined_;
};

}  // namespace baleen::plan
