#pragma once

// The functions that a program's expressions can call. A new block is one entry in `blocks`.

#include <cmath>
#include <functional>
#include <map>
#include <string>

#include <utility>
#include <variant>
#include <vector>

#include "baleen/models/network_contract.hpp"
#include "baleen/nn/embedding.hpp"
#include "baleen/nn/experts.hpp"
#include "baleen/nn/losses.hpp"

namespace baleen::program {

/// Limits on what a program may ask for.
inline constexpr int kWidestLayer = 4096;
inline constexpr std::size_t kMostLayers = 16;

struct BlockName {
  std::string name;
};

using Widths = std::vector<int>;

/// A number is a constant tensor.
using Value = std::variant<Tensor, Widths, BlockName>;

inline Tensor as_tensor(const Value& value) {
  require(std::holds_alternative<Tensor>(value), "expected a number or a tensor");
  return std::get<Tensor>(value);
}

inline double as_number(const Value& value) {
  require(baleen::detail::is_scalar_constant(as_tensor(value)), "expected a plain number");
  return as_tensor(value).values()[0];
}

inline int as_count(const Value& value) {
  const double number = as_number(value);
  require(number == std::floor(number) && number >= 0 && number <= kWidestLayer,
          "expected a whole number from 0 to ", kWidestLayer, ", not ", number);
  return static_cast<int>(number);
}

/// The arguments of one call.
struct Call {
  const NetworkInputs& inputs;
  std::vector<Value> arguments;

  Tensor operator[](std::size_t i) const { return as_tensor(arguments[i]); }
  double number(std::size_t i) const { return as_number(arguments[i]); }
  int count(std::size_t i) const { return as_count(arguments[i]); }

  /// The width of `x`, then a list of widths or a single one.
  Widths widths_from(const Tensor& x, std::size_t i) const {
    const Widths* listed = std::get_if<Widths>(&arguments[i]);
    Widths widths = listed == nullptr ? Widths{count(i)} : *listed;
    widths.insert(widths.begin(), x.shape()[-1]);
    return widths;
  }
};

struct Block {
  std::size_t arity;
  std::function<Tensor(const Call&)> build;
};

inline Tensor embed(const Call& call, int width) {
  return FieldEmbeddings(call.inputs.id_counts, width)(call.inputs.categories);
}

/// ReLU layers over the embeddings and the numbers. Arguments 1 and 2 are widths and dropout.
inline Tensor deep_part(const Call& call, const Tensor& fields) {
  const Tensor x = concat({flatten(fields), call.inputs.numbers});
  return Mlp(call.widths_from(x, 1), {.dropout = call.number(2), .activate_output = true})(x);
}

/// The linear model, as a short vector so that each head can read its own.
inline Tensor wide_part(const Call& call) {
  constexpr int kWidth = 4;
  const Tensor& numbers = call.inputs.numbers;
  return sum(embed(call, kWidth), 1) + Linear(numbers.shape()[-1], kWidth)(numbers);
}

/// One output after hidden layers. It starts near 0, so that a bias added to it is the first guess.
inline Tensor head(const Call& call) {
  Widths widths = call.widths_from(call[0], 1);
  widths.push_back(1);
  return Mlp(widths, {.output_gain = 0.1})(call[0]);
}

template <class... Operands>
Block formula(Tensor (*function)(const Operands&...)) {
  return {sizeof...(Operands), [function](const Call& call) {
            return [&]<std::size_t... Each>(std::index_sequence<Each...>) {
              return function(call[Each]...);
            }
            (std::index_sequence_for<Operands...>());
          }};
}

inline const std::map<std::string, Block>& blocks() {
  using Unary = Tensor (*)(const Tensor&);
  using Binary = Tensor (*)(const Tensor&, const Tensor&);
  static const std::map<std::string, Block> all{
      // Encoders: (embedding width, hidden widths, dropout).
      {"deep", {3, [](const Call& c) { return deep_part(c, embed(c, c.count(0))); }}},
      {"wide_deep",
       {3,
        [](const Call& c) {
          return concat({deep_part(c, embed(c, c.count(0))), wide_part(c)});
        }}},
      {"deepfm",
       {3,
        [](const Call& c) {
          const Tensor fields = embed(c, c.count(0));
          return concat({deep_part(c, fields), factorization_machine(fields), wide_part(c)});
        }}},

      {"embed", {1, [](const Call& c) { return embed(c, c.count(0)); }}},
      {"fm", formula(factorization_machine)},
      {"head", {2, head}},
      {"mlp", {2, [](const Call& c) { return Mlp(c.widths_from(c[0], 1))(c[0]); }}},
      {"experts",
       {3,
        [](const Call& c) { return MixtureOfExperts(c.count(1), c.widths_from(c[0], 2))(c[0]); }}},
      {"layer_norm", {1, [](const Call& c) { return LayerNorm(c[0].shape()[-1])(c[0]); }}},
      {"dropout", {2, [](const Call& c) { return dropout(c[0], c.number(1)); }}},

      {"concat",
       {2,
        [](const Call& c) {
          return concat({flatten(c[0]), flatten(c[1])});
        }}},
      {"column", {2, [](const Call& c) { return column(c[0], c.count(1)); }}},
      {"sum", {1, [](const Call& c) { return sum(flatten(c[0]), -1, true); }}},
      {"softmax", {1, [](const Call& c) { return softmax(c[0]); }}},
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

      // Losses of one row.
      {"ziln", formula(math::ziln<Tensor>)},
      {"binary_cross_entropy", formula(math::binary_cross_entropy<Tensor>)},
      {"binary_kl", formula(math::binary_kl<Tensor>)},
      {"joint_kl", formula(math::joint_kl<Tensor>)},
      {"gamma_deviance", formula(math::payer_gamma_deviance<Tensor>)},
      {"whale_target", formula(math::whale_target<Tensor>)},
  };
  return all;
}

}  // namespace baleen::program
