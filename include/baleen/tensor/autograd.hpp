#pragma once

// Reverse-mode differentiation. Derivatives are ordinary nodes, so the planner fuses the backward
// pass as it does the forward one, and a gradient can be differentiated again.

#include <algorithm>
#include <array>
#include <cstdint>
#include <ranges>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "baleen/tensor/operators.hpp"

namespace baleen {
namespace detail {

/// The contributions that have reached one node, kept apart so that a single remap adds them all.
class GradientSum {
 public:
  void add(const Tensor& part, const Runs& runs) {
    for (Run run : runs) {
      run.input = static_cast<int>(parts_.size());
      runs_.push_back(run);
    }
    parts_.push_back(part);
  }

  /// Scatters merge into one, which the planner can keep sparse. So do the gradients of weights
  /// that are used many times, as a recurrent layer's are, and they then need one set of sums.
  void add(const Tensor& whole) {
    const Node& node = *whole.node();
    if (node.kind == Kind::kScatter) {
      scattered_.append_range(node.inputs);
    } else if (node.kind == Kind::kOuter && graph::reduces_batch(node)) {
      outers_.push_back(whole);
    } else {
      wholes_.push_back(whole);
    }
  }

  Tensor total(const Shape& shape) const {
    Tensors wholes = merged_outers();
    wholes.append_range(wholes_);
    if (!scattered_.empty()) wholes.push_back(graph::scatter(shape, scattered_));
    if (parts_.empty() && wholes.size() == 1) return wholes[0];
    GradientSum all = *this;
    for (const Tensor& whole : wholes) all.add(whole, {{.count = shape.size()}});
    return graph::remap(shape, all.parts_, all.runs_);
  }

 private:
  /// Each use becomes parts of one outer product, unless a row would grow too long for that.
  Tensors merged_outers() const {
    if (outers_.size() < 2) return outers_;
    std::array<Tensors, 2> factors;
    std::int64_t size = 0;
    for (const Tensor& outer : outers_) {
      for (const int side : {0, 1}) {
        const Tensor& x = outer.node()->inputs[side];
        factors[side].push_back(
            reshape(x, {kBatch, x.shape().size() / x.shape()[-1], x.shape()[-1]}));
        size += x.shape().size();
      }
    }
    if (size > kMaxRowSize) return outers_;
    return {graph::outer(concat(factors[0], 1), concat(factors[1], 1))};
  }

  Tensors wholes_;
  Tensors outers_;
  Tensors scattered_;
  Tensors parts_;
  Runs runs_;
};

inline Tensors map_gradients(const Tensor& y, const Tensor& g) {
  const Tensors& x = y.node()->inputs;
  Tensors result;
  math::Primitives::visit(y.node()->primitive, [&]<class Primitive>(Primitive) {
    [&]<std::size_t... Operand>(std::index_sequence<Operand...>) {
      const auto each = Primitive::gradients(g, y, x[Operand]...);
      result.assign(each.begin(), each.end());
    }(std::make_index_sequence<Primitive::kArity>());
  });
  return result;
}

/// The gradient of each input of `y`, given y's own; undefined where none flows.
inline Tensors input_gradients(const Tensor& y, const Tensor& g) {
  const Node& node = *y.node();
  const Tensors& x = node.inputs;
  Tensors result(x.size());
  switch (node.kind) {
    case Kind::kMap: return map_gradients(y, g);
    case Kind::kMatmul:
      return {graph::matmul(g, x[1], !node.transposed),
              node.transposed ? graph::outer(g, x[0]) : graph::outer(x[0], g)};
    case Kind::kOuter: return {graph::matmul(x[1], g, true), graph::matmul(x[0], g, false)};
    case Kind::kSpread: return {graph::batch_sum(g)};
    case Kind::kBatchSum: return {graph::spread(g)};
    case Kind::kGather:
    case Kind::kScatter:
      for (std::size_t at = 0; at < x.size(); at += 2) {
        result[at] = node.kind == Kind::kGather ? graph::scatter(x[at].shape(), {g, x[at + 1]})
                                                : graph::gather({g, x[at + 1]});
      }
      return result;
    default: return result;
  }
}

}  // namespace detail

/// The derivative of the scalar `loss` with respect to each of `variables`.
inline Tensors gradients(const Tensor& loss, const Tensors& variables) {
  require(!loss.shape().batched() && loss.shape().size() == 1, "the loss must be one number, not ",
          loss.shape(), "; take its mean");
  const Tensors order = graph::in_order({loss});
  std::unordered_set<const Node*> wanted;
  for (const Tensor& variable : variables) wanted.insert(variable.node());
  const auto is_wanted = [&](const Tensor& x) { return wanted.contains(x.node()); };
  for (const Tensor& x : order) {
    if (std::ranges::any_of(x.node()->inputs, is_wanted)) wanted.insert(x.node());
  }

  std::unordered_map<const Node*, detail::GradientSum> sums;
  std::unordered_map<const Node*, Tensor> totals;
  sums[loss.node()].add(broadcast(1, loss.shape()));
  for (const Tensor& y : std::views::reverse(order)) {
    const Node& node = *y.node();
    if (!sums.contains(&node)) continue;
    const Tensor g = totals[&node] = sums[&node].total(node.shape);
    const Tensors whole = detail::input_gradients(y, g);
    std::vector<Runs> reversed(node.inputs.size());
    for (const Run& run : node.runs) reversed[run.input].push_back(run.reversed());
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (!is_wanted(node.inputs[i])) continue;
      if (whole[i].defined()) sums[node.inputs[i].node()].add(whole[i]);
      if (!reversed[i].empty()) sums[node.inputs[i].node()].add(g, reversed[i]);
    }
  }

  Tensors result;
  for (const Tensor& x : variables) {
    result.push_back(totals.contains(x.node()) ? totals[x.node()] : broadcast(0, x.shape()));
  }
  return result;
}

}  // namespace baleen
