#pragma once

// What a block is given, and what it may return.

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "baleen/models/network_contract.hpp"

namespace baleen::program {

/// Limits on what a program may ask for.
inline constexpr int kWidestLayer = 4096;
inline constexpr std::size_t kMostLayers = 16;

struct BlockName {
  std::string name;
};

using Widths = std::vector<int>;

/// A number is a constant tensor.
using Value = std::variant<Tensor, Sequence, Widths, BlockName>;

inline Tensor as_tensor(const Value& value) {
  require(!std::holds_alternative<Sequence>(value),
          "expected a tensor, but this is a sequence; pool it, or take its values");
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

  /// How many times to repeat a layer.
  int depth(std::size_t i) const {
    require(std::cmp_less_equal(count(i), kMostLayers), "a layer can be repeated at most ",
            kMostLayers, " times");
    return count(i);
  }

  const Sequence& sequence(std::size_t i) const {
    require(std::holds_alternative<Sequence>(arguments[i]), "expected a sequence, such as days");
    return std::get<Sequence>(arguments[i]);
  }

  Tensors tensors() const {
    Tensors all(arguments.size());
    std::ranges::transform(arguments, all.begin(), as_tensor);
    return all;
  }

  /// A list, or a single number.
  Widths list(std::size_t i) const {
    const Widths* listed = std::get_if<Widths>(&arguments[i]);
    return listed == nullptr ? Widths{count(i)} : *listed;
  }

  /// The width of `x`, then a list of widths.
  Widths widths_from(const Tensor& x, std::size_t i) const {
    Widths widths = list(i);
    widths.insert(widths.begin(), x.shape()[-1]);
    return widths;
  }
};

struct Block {
  /// An arity for any number of arguments but none.
  static constexpr std::size_t kAny = -1;

  std::size_t arity;
  std::function<Value(const Call&)> build;
};

using Blocks = std::map<std::string, Block>;

template <class... Operands>
Block formula(Tensor (*function)(const Operands&...)) {
  return {sizeof...(Operands), [function](const Call& call) {
            return [&]<std::size_t... Each>(std::index_sequence<Each...>) {
              return function(call[Each]...);
            }(std::index_sequence_for<Operands...>());
          }};
}

}  // namespace baleen::program
