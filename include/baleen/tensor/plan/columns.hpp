#pragma once

// The batched part of a graph, taken apart into one definition for each value of a row. At this
// grain rearrangements vanish, repeated work is shared, zeros drop out of sums and products, unused
// values are never computed, and products fuse into the sums that read them.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <numeric>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "baleen/math/primitives.hpp"
#include "baleen/tensor/plan/column_table.hpp"

namespace baleen::plan {

/// The most values, of one row, that all the operators of a graph may hold between them.
inline constexpr int kMaxColumns = 1 << 23;

class Columns {
 public:
  using Origin = Column::Origin;
  using List = std::vector<int>;

  explicit Columns(bool training) : training_(training) {}

  /// Takes apart a batched node whose inputs were added before.
  void add(const Node& node) {
    budget_ -= node.shape.size();
    for (const Run& run : node.runs) budget_ -= run.count;
    require(budget_ >= 0, "the graph computes more than ", kMaxColumns, " values for each row");
    const int first = size();
    List row = lower(node);
    nodes_[&node] = {std::move(row), first, size()};
  }

  /// Keeps only what `roots` depend on, and fuses it.
  void optimize(const List& roots) {
    count_uses(roots);
    for (int column = 0; column < size(); ++column) {
      if (table_[column].origin == Origin::kSum && uses_[column] > 0) absorb_terms(column);
    }
  }

  int size() const { return table_.size(); }
  int id_columns() const { return id_columns_; }
  const Column& operator[](int column) const { return table_[column]; }
  std::span<const int> operands(int column) const { return table_.operands(column); }
  const List& of(const Tensor& x) const { return nodes_.at(x.node()).row; }

  /// The constants in use, and always zero, which pads rows. Their places are their numbers.
  std::vector<ConstantColumn> constants() const {
    std::vector<ConstantColumn> found;
    for (int column = 0; column < size(); ++column) {
      if (is_constant(column) && (uses_[column] > 0 || column == kZeroColumn))
        found.push_back({column, value_of(column)});
    }
    return found;
  }

  /// The columns that `node` must compute.
  List live_in(const Node& node) const {
    List live;
    const Lowered& lowered = nodes_.at(&node);
    for (int column = lowered.first; column < lowered.end; ++column) {
      if (uses_[column] > 0 && !is_constant(column) && table_[column].origin != Origin::kFactors)
        live.push_back(column);
    }
    return live;
  }

 private:
  template <class Primitive>
  static constexpr int kOp = math::kPrimitive<Primitive>;
  using Operands = std::array<int, 3>;

  /// A node's values, and the range of the columns that it brought in.
  struct Lowered {
    List row;
    int first = 0;
    int end = 0;
  };

  List lower(const Node& node) {
    const int count = node.shape.size();
    switch (node.kind) {
      case Kind::kTraining: return {training_ ? one_ : zero_};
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

  std::vector<const int*> inputs_of(const Node& node) const {
    std::vector<const int*> rows;
    for (const Tensor& input : node.inputs) rows.push_back(of(input).data());
    return rows;
  }

  List lower_map(const Node& node) {
    const std::vector<const int*> inputs = inputs_of(node);
    List row(node.shape.size());
    for (int i = 0; i < count_of(row); ++i) {
      Operands x{};
      for (std::size_t k = 0; k < inputs.size(); ++k) x[k] = inputs[k][i];
      row[i] = map(node.primitive, x);
    }
    return row;
  }

  List lower_remap(const Node& node) {
    const std::vector<const int*> inputs = inputs_of(node);
    const auto for_each_term = [&](const auto& visit) {
      for (const Run run : node.runs) {
        for (int i = 0; i < run.count; ++i) {
          const int term = inputs[run.input][run.source(i)];
          if (term != kZeroColumn) visit(run.target(i), term);
        }
      }
    };
    List row(node.shape.size(), kZeroColumn);
    bool adds = false;
    for_each_term([&](int to, int term) { adds |= std::exchange(row[to], term) != kZeroColumn; });
    if (!adds) return row;

    List next(row.size() + 1);
    for_each_term([&](int to, int /*term*/) { ++next[to + 1]; });
    std::partial_sum(next.begin(), next.end(), next.begin());
    List terms(next.back());
    for_each_term([&](int to, int term) { terms[next[to]++] = term; });
    for (int i = 0, first = 0; i < count_of(row); first = next[i++]) {
      if (next[i] - first > 1) row[i] = sum(std::span(terms).subspan(first, next[i] - first));
    }
    return row;
  }

  List lower_matmul(const Node& node) {
    const std::span<const int> x = of(node.inputs[0]);
    const int depth = node.inputs[0].shape()[-1];
    const int width = node.shape[-1];
    const int weights =
        weights_.try_emplace({node.inputs[1].node(), node.transposed}, count_of(weights_))
            .first->second;
    List row(node.shape.size(), kZeroColumn);
    for (int part = 0; part < count_of(x) / depth; ++part) {
      const std::span<const int> inputs = x.subspan(part * depth, depth);
      if (std::ranges::count(inputs, kZeroColumn) == depth) continue;
      // The products follow their factors, so a repeated part finds them too.
      const int factors = table_.shared(Origin::kFactors, weights, inputs);
      for (int n = 0; n < width; ++n) {
        row[part * width + n] = factors + 1 + n;
        if (factors + 1 + n == size()) table_.define(Origin::kProduct, n, {&factors, 1});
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

  int map(int primitive, Operands x) {
    namespace op = math::primitive;
    if (primitive == kOp<op::Add>) {
      if (x[0] == zero_ || x[1] == zero_) return x[0] == zero_ ? x[1] : x[0];
      return sum(std::span(x).first(2));
    }
    if (primitive == kOp<op::Square>) return map(kOp<op::Multiply>, {x[0], x[0]});
    if (primitive == kOp<op::Negate>) {
      if (is_constant(x[0])) return constant(0 - value_of(x[0]));
      if (is_map(x[0], primitive)) return operands(x[0])[0];
    }
    if (primitive == kOp<op::Multiply>) {
      if (x[0] == zero_ || x[1] == zero_) return zero_;
      if (x[0] == one_ || x[1] == one_) return x[0] == one_ ? x[1] : x[0];
    }
    if (primitive == kOp<op::Where>) {
      if (is_constant(x[0])) return x[value_of(x[0]) > 0 ? 1 : 2];
      // Layer after layer applies the same mask.
      for (const int side : {1, 2}) {
        if (is_map(x[side], primitive) && operands(x[side])[0] == x[0])
          x[side] = operands(x[side])[side];
      }
      if (x[1] == x[2]) return x[1];
    }
    return table_.shared(Origin::kMap, primitive,
                         std::span(x).first(math::Primitives::kArities[primitive]));
  }

  int sum(std::span<const int> terms) {
    return table_.shared(Origin::kSum, count_of(terms), terms);
  }
  int constant(float value) { return table_.shared(Origin::kConstant, std::bit_cast<int>(value)); }

  bool is_constant(int column) const { return table_[column].origin == Origin::kConstant; }
  float value_of(int column) const { return std::bit_cast<float>(table_[column].index); }
  bool is_map(int column, int primitive) const {
    return table_[column].origin == Origin::kMap && table_[column].index == primitive;
  }

  List fresh(Origin origin, int count, int first_index = 0) {
    List row(count);
    for (int i = 0; i < count; ++i) row[i] = table_.define(origin, first_index + i);
    return row;
  }

  void count_uses(const List& roots) {
    uses_.resize(size());
    for (const int root : roots) ++uses_[root];
    for (int column = size() - 1; column >= 0; --column) {
      if (uses_[column] == 0) continue;
      for (const int operand : operands(column)) ++uses_[operand];
    }
  }

  /// Moves into a sum the products and short sums that nothing else reads.
  void absorb_terms(int total) {
    constexpr int kLongestAbsorbed = 64;
    addends_.clear();
    factors_.clear();
    for (const int operand : operands(total)) {
      const Column& term = table_[operand];
      const bool is_short_sum = term.origin == Origin::kSum && term.count <= kLongestAbsorbed;
      if (uses_[operand] > 1 ||
          !(is_short_sum || is_map(operand, kOp<math::primitive::Multiply>))) {
        addends_.push_back(operand);
        continue;
      }
      uses_[operand] = 0;
      const std::span<const int> own = operands(operand);
      for (int i = 0; i < term.count; ++i)
        (is_short_sum && i < term.index ? addends_ : factors_).push_back(own[i]);
    }
    const int added = count_of(addends_);
    addends_.append_range(factors_);
    table_.redefine(total, added, addends_);
  }

  bool training_;
  ColumnTable table_;
  int zero_ = constant(0);
  int one_ = constant(1);
  int id_columns_ = kRowIds + 1;
  int noises_ = 0;
  std::int64_t budget_ = kMaxColumns;
  std::unordered_map<const Node*, Lowered> nodes_;
  std::map<std::pair<const Node*, bool>, int> weights_;
  List uses_;
  /// Kept so that absorb_terms allocates nothing.
  List addends_;
  List factors_;
};

}  // namespace baleen::plan
