#pragma once

// The checked constructor of each kind of node. Operators, derivatives and the model file all
// build graphs through these, so the planner can trust what it is given.

#include <algorithm>
#include <cstdint>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "baleen/math/primitives.hpp"
#include "baleen/tensor/tensor.hpp"

namespace baleen::graph {

/// The longest chain of operators in one graph.
inline constexpr int kMaxDepth = 4000;

inline Tensor make(Node node) {
  for (const Tensor& input : node.inputs)
    node.depth = std::max(node.depth, input.node()->depth + 1);
  require(node.depth <= kMaxDepth, "the graph is more than ", kMaxDepth, " operators deep");
  return Tensor(std::make_shared<Node>(std::move(node)));
}

inline void require_numbers(const Tensor& x, std::string_view operation) {
  require(!x.node()->holds_ids, operation, ": ids are not numbers; look them up in an Embedding");
}

/// A constant or a parameter.
inline Tensor stored(Kind kind, const Shape& shape, Floats values) {
  require(!shape.batched(), "a constant or parameter cannot have the batched shape ", shape);
  require(std::cmp_equal(values.size(), shape.size()), "shape ", shape, " needs ", shape.size(),
          " values, not ", values.size());
  return make({.kind = kind, .shape = shape, .values = std::move(values)});
}

inline Tensor input(const std::string& name, int width, bool holds_ids) {
  return make(
      {.kind = Kind::kInput, .shape = {kBatch, width}, .holds_ids = holds_ids, .name = name});
}

/// Uniform on (0, 1), drawn afresh at each step.
inline Tensor noise(const Shape& shape) {
  require(shape.batched(), "noise: the shape ", shape, " has no batch axis");
  return make({.kind = Kind::kNoise, .shape = shape});
}

/// For each row, 1 in training and 0 in scoring.
inline Tensor training() { return make({.kind = Kind::kTraining, .shape = {kBatch}}); }

/// One over the number of rows in the batch.
inline Tensor row_share() { return make({.kind = Kind::kRowShare}); }

inline Tensor stop_gradient(const Tensor& x) {
  require_numbers(x, "stop_gradient");
  return make({.kind = Kind::kStopGradient, .shape = x.shape(), .inputs = {x}});
}

/// An element-wise primitive over operands of one shape.
inline Tensor map(int primitive, const Tensors& operands) {
  const std::string_view name = math::Primitives::kNames[primitive];
  require(std::cmp_equal(operands.size(), math::Primitives::kArities[primitive]), name,
          ": wrong number of operands");
  for (const Tensor& operand : operands) {
    require_numbers(operand, name);
    require(operand.shape() == operands[0].shape(), name, ": shapes ", operands[0].shape(), " and ",
            operand.shape(), " differ");
  }
  return make({.kind = Kind::kMap,
               .shape = operands[0].shape(),
               .inputs = operands,
               .primitive = primitive});
}

/// Each value of the result is the sum of the values that `runs` send to it, or zero.
inline Tensor remap(const Shape& shape, const Tensors& inputs, Runs runs) {
  require(!inputs.empty(), "remap: no inputs");
  const bool holds_ids = inputs[0].node()->holds_ids;
  for (const Tensor& input : inputs) {
    require(input.shape().batched() == shape.batched(), "cannot make ", shape, " from ",
            input.shape(), ": the batch axis cannot be added, moved or removed");
    require(input.node()->holds_ids == holds_ids, "ids and numbers cannot be joined");
  }
  const auto inside = [](int first, int step, int count, int size) {
    return first >= 0 && step >= 0 && first + std::int64_t{step} * (count - 1) < size;
  };
  std::vector<int> arrivals(holds_ids ? shape.size() : 0);
  for (const Run& run : runs) {
    require(run.input >= 0 && std::cmp_less(run.input, inputs.size()) && run.count > 0 &&
                (run.count == 1 || run.from_step > 0 || run.to_step > 0) &&
                inside(run.from, run.from_step, run.count, inputs[run.input].shape().size()) &&
                inside(run.to, run.to_step, run.count, shape.size()),
            "remap: a run leaves its tensor");
    for (int i = 0; holds_ids && i < run.count; ++i) ++arrivals[run.target(i)];
  }
  require(std::ranges::all_of(arrivals, [](int count) { return count == 1; }),
          "ids can be rearranged but not summed");
  return make({.kind = Kind::kRemap,
               .shape = shape,
               .inputs = inputs,
               .holds_ids = holds_ids,
               .runs = std::move(runs)});
}

/// x [..., K] times weights [K, N], or [N, K] if `transposed`. The weights have no batch axis.
inline Tensor matmul(const Tensor& x, const Tensor& weights, bool transposed) {
  require_numbers(x, "matmul");
  const Shape& w = weights.shape();
  require(!w.batched() && w.rank() == 2 && x.shape().rank() > 0 &&
              x.shape()[-1] == w[transposed ? 1 : 0],
          "matmul: cannot multiply ", x.shape(), " by ", w);
  return make({.kind = Kind::kMatmul,
               .shape = x.shape().with(-1, w[transposed ? 0 : 1]),
               .inputs = {x, weights},
               .transposed = transposed});
}

/// The outer product of a [..., K] and b [..., N], summed over the leading axes and the batch.
inline Tensor outer(const Tensor& a, const Tensor& b) {
  return make({.kind = Kind::kOuter, .shape = {a.shape()[-1], b.shape()[-1]}, .inputs = {a, b}});
}

/// Gives every row of the batch the same values.
inline Tensor spread(const Tensor& x) {
  require(!x.shape().batched(), "spread: ", x.shape(), " has a batch axis already");
  return make({.kind = Kind::kSpread, .shape = x.shape().inserting(0, kBatch), .inputs = {x}});
}

inline Tensor batch_sum(const Tensor& x) {
  require_numbers(x, "sum");
  require(x.shape().batched(), "sum: ", x.shape(), " has no batch axis");
  return make({.kind = Kind::kBatchSum, .shape = x.shape().row(), .inputs = {x}});
}

/// `pairs` is table, ids, table, ids, ...; the result is the sum of the rows that the ids name.
inline Tensor gather(const Tensors& pairs) {
  require(!pairs.empty() && pairs.size() % 2 == 0, "gather: each table needs its ids");
  for (std::size_t at = 0; at < pairs.size(); at += 2) {
    const Shape& table = pairs[at].shape();
    require(!table.batched() && table.rank() == 2, "gather: the table ", table, " is no matrix");
    require(pairs[at + 1].node()->holds_ids, "gather: the second argument must hold ids");
    require(table[1] == pairs[0].shape()[1] && pairs[at + 1].shape() == pairs[1].shape(),
            "gather: summed look-ups must have one shape");
  }
  const Shape& ids = pairs[1].shape();
  return make({.kind = Kind::kGather,
               .shape = ids.inserting(ids.rank(), pairs[0].shape()[1]),
               .inputs = pairs});
}

/// `pairs` is rows, ids, rows, ids, ...; the result is a table of the rows' sums for each id.
inline Tensor scatter(const Shape& table, const Tensors& pairs) {
  return make({.kind = Kind::kScatter, .shape = table, .inputs = pairs});
}

/// Whether the node sums over the batch.
inline bool reduces_batch(const Node& node) {
  return !node.shape.batched() && !node.inputs.empty() && node.inputs[0].shape().batched();
}

inline bool reads_other_rows(const Node& node) {
  return reduces_batch(node) || node.kind == Kind::kRowShare;
}

/// Everything that `outputs` depend on, each after its inputs.
inline Tensors in_order(const Tensors& outputs) {
  Tensors order;
  std::unordered_set<const Node*> seen;
  const auto visit = [&](const Tensor& tensor, const auto& self) -> void {
    if (!seen.insert(tensor.node()).second) return;
    for (const Tensor& input : tensor.node()->inputs) self(input, self);
    order.push_back(tensor);
  };
  for (const Tensor& output : outputs) visit(output, visit);
  return order;
}

/// The nodes in which `outputs` look up rows.
inline std::unordered_set<const Node*> tables_of(const Tensors& outputs) {
  std::unordered_set<const Node*> tables;
  for (const Tensor& x : in_order(outputs)) {
    const Node& node = *x.node();
    for (std::size_t at = 0; node.kind == Kind::kGather && at < node.inputs.size(); at += 2)
      tables.insert(node.inputs[at].node());
  }
  return tables;
}

}  // namespace baleen::graph
