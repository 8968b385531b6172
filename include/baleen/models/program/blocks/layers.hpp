#pragma once

// Blocks with weights, on the features of a row.

#include "baleen/models/program/blocks/call.hpp"
#include "baleen/nn/attention.hpp"
#include "baleen/nn/embedding.hpp"
#include "baleen/nn/experts.hpp"
#include "baleen/nn/interactions.hpp"

namespace baleen::program {

inline Tensor embed(const Call& call, int width) {
  return FieldEmbeddings(call.inputs.id_counts, width)(call.inputs.categories);
}

/// Each category at a width that suits its number of levels, side by side.
inline Tensor embed_by_size(const Call& call) {
  Tensors parts;
  for (const int levels : call.inputs.id_counts) {
    const int width = std::clamp(static_cast<int>(std::lround(1.6 * std::sqrt(levels))), 4, 32);
    parts.push_back(
        Embedding(levels, width)(column(call.inputs.categories, static_cast<int>(parts.size()))));
  }
  return concat(parts);
}

/// Activated layers over `x`. Arguments 1 and 2 are widths and dropout.
inline Tensor tower(const Call& call, const Tensor& x, Tensor (*activation)(const Tensor&) = relu) {
  return Mlp(call.widths_from(x, 1),
             {.activation = activation, .dropout = call.number(2), .activate_output = true})(x);
}

inline Tensor gated_tower(const Call& call) {
  return tower(call, call[0], [](const Tensor& h) { return HiddenGate(h.shape()[-1])(relu(h)); });
}

inline Tensor deep_part(const Call& call, const Tensor& fields) {
  return tower(call, concat({flatten(fields), call.inputs.numbers}));
}

/// The linear model, as a short vector so that each head can read its own.
inline Tensor wide_part(const Call& call) {
  constexpr int kWidth = 4;
  const Tensor& numbers = call.inputs.numbers;
  const Tensor levels = sum(embed(call, kWidth), 1);
  return levels + Linear(numbers.shape()[-1], kWidth)(numbers);
}

inline Tensor deepfm(const Call& call) {
  const Tensor fields = embed(call, call.count(0));
  return concat({deep_part(call, fields), factorization_machine(fields), wide_part(call)});
}

/// Outputs after hidden layers. They start near 0, so that a bias added to them is the first guess.
inline Tensor head(const Call& call, int outputs) {
  Widths widths = call.widths_from(call[0], 1);
  widths.push_back(outputs);
  return Mlp(widths, {.output_gain = 0.1})(call[0]);
}

/// Blocks of x + mlp(layer_norm(x)).
inline Tensor residual(const Call& call) {
  Tensor x = call[0];
  const int width = x.shape()[-1];
  for (int i = 0; i < call.depth(1); ++i) {
    const Mlp inner({width, width, width},
                    {.activation = gelu, .dropout = call.number(2), .output_gain = 0.1});
    x = x + inner(LayerNorm(width)(x));
  }
  return x;
}

inline Tensor graph_attention(const Call& call) {
  const auto& [own, theirs] = call.inputs.neighbours;
  return GraphAttention(theirs.shape()[-1], call.count(0))(own, Sequence(theirs));
}

inline Blocks layer_blocks() {
  const auto cross = [](bool full_matrix) {
    return Block{2, [=](const Call& c) {
                   return CrossNetwork(c[0].shape()[-1], c.depth(1), full_matrix)(c[0]);
                 }};
  };
  return {
      // Encoders: (embedding width, hidden widths, dropout).
      {"deep", {3, [](const Call& c) { return deep_part(c, embed(c, c.count(0))); }}},
      {"wide_deep",
       {3,
        [](const Call& c) { return concat({deep_part(c, embed(c, c.count(0))), wide_part(c)}); }}},
      {"deepfm", {3, deepfm}},

      {"embed", {1, [](const Call& c) { return embed(c, c.count(0)); }}},
      {"embed_by_size", {0, embed_by_size}},
      {"fm", formula(factorization_machine)},
      {"feature_gate",
       {1, [](const Call& c) { return FeatureGate(c[0].shape()[-2], c[0].shape()[-1])(c[0]); }}},
      {"cross", cross(false)},
      {"cross_matrix", cross(true)},
      {"graph_attention", {1, graph_attention}},

      {"head", {2, [](const Call& c) { return head(c, 1); }}},
      {"heads", {3, [](const Call& c) { return head(c, c.count(2)); }}},
      {"mlp", {2, [](const Call& c) { return Mlp(c.widths_from(c[0], 1))(c[0]); }}},
      {"tower", {3, [](const Call& c) { return tower(c, c[0]); }}},
      {"gelu_tower", {3, [](const Call& c) { return tower(c, c[0], gelu); }}},
      {"gated_tower", {3, gated_tower}},
      {"residual", {3, residual}},
      {"layer_norm", {1, [](const Call& c) { return LayerNorm(c[0].shape()[-1])(c[0]); }}},
      {"experts",
       {3,
        [](const Call& c) { return MixtureOfExperts(c.depth(1), c.widths_from(c[0], 2))(c[0]); }}},
      {"each_expert",
       {3, [](const Call& c) { return Experts(c.depth(1), c.widths_from(c[0], 2))(c[0]); }}},
      {"learned",
       {1, [](const Call& c) { return graph::spread(filled_parameter({c.count(0)}, 0)); }}},
  };
}

}  // namespace baleen::program
