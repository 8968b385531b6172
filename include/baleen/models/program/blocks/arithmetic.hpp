#pragma once

// Blocks without weights.

#include "baleen/models/program/blocks/call.hpp"
#include "baleen/nn/experts.hpp"

namespace baleen::program {

inline Tensors flattened(const Call& call) {
  Tensors parts = call.tensors();
  for (Tensor& part : parts) part = flatten(part);
  return parts;
}

inline Blocks arithmetic_blocks() {
  using Unary = Tensor (*)(const Tensor&);
  using Binary = Tensor (*)(const Tensor&, const Tensor&);
  return {
      {"choose", {3, [](const Call& c) { return c.arguments[c.number(0) > 0 ? 1 : 2]; }}},
      {"concat", {Block::kAny, [](const Call& c) { return concat(flattened(c)); }}},
      {"stack", {Block::kAny, [](const Call& c) { return stack(flattened(c), 1); }}},
      {"column", {2, [](const Call& c) { return column(c[0], c.count(1)); }}},
      {"step", {2, [](const Call& c) { return step_of(c[0], c.count(1)); }}},
      {"sum", {1, [](const Call& c) { return sum(flatten(c[0]), -1, true); }}},
      {"mean", {1, [](const Call& c) { return mean(flatten(c[0]), -1, true); }}},
      {"softmax", {1, [](const Call& c) { return softmax(c[0]); }}},
      {"log_softmax", {1, [](const Call& c) { return log_softmax(c[0]); }}},
      {"gumbel_softmax", {2, [](const Call& c) { return gumbel_softmax(c[0], c.number(1)); }}},
      {"dropout", {2, [](const Call& c) { return dropout(c[0], c.number(1)); }}},
      {"one_hot_max", formula(one_hot_max)},
      {"with_noise", formula(with_noise)},
      {"blend", formula(blend)},
      {"stop_gradient", formula(stop_gradient)},
      {"where", formula(where)},
      {"clamp", formula(clamp)},
      {"min", formula(Binary{min})},
      {"max", formula(Binary{max})},
      {"abs", formula(Unary{abs})},
      {"square", formula(square)},
      {"sqrt", formula(Unary{sqrt})},
      {"exp", formula(Unary{exp})},
      {"log", formula(Unary{log})},
      {"log1p", formula(Unary{log1p})},
      {"tanh", formula(Unary{tanh})},
      {"relu", formula(relu)},
      {"gelu", formula(gelu)},
      {"sigmoid", formula(sigmoid)},
      {"log_sigmoid", formula(log_sigmoid)},
      {"softplus", formula(softplus)},
  };
}

}  // namespace baleen::program
