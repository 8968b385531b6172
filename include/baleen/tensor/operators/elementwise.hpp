#pragma once

// Operators that work value by value. Their operands broadcast.

#include <algorithm>

#include "baleen/tensor/operators/layout.hpp"

namespace baleen {
namespace detail {

inline bool is_scalar_constant(const Tensor& x) {
  return x.node()->kind == Kind::kConstant && x.shape().rank() == 0;
}

template <class Primitive>
Tensor apply(Tensors operands) {
  if (std::ranges::all_of(operands, is_scalar_constant)) {
    return math::value_of<Primitive>([&](int i) { return double{operands[i].values()[0]}; });
  }
  Shape shape;
  for (const Tensor& operand : operands) {
    shape = broadcast_shape(shape, operand.shape(), Primitive::kName);
  }
  for (Tensor& operand : operands) operand = broadcast(operand, shape);
  return graph::map(math::kPrimitive<Primitive>, operands);
}

}  // namespace detail

inline Tensor operator-(const Tensor& x) { return detail::apply<math::primitive::Negate>({x}); }
inline Tensor operator+(const Tensor& a, const Tensor& b) {
  return detail::apply<math::primitive::Add>({a, b});
}
inline Tensor operator-(const Tensor& a, const Tensor& b) {
  return detail::apply<math::primitive::Subtract>({a, b});
}
inline Tensor operator*(const Tensor& a, const Tensor& b) {
  return detail::apply<math::primitive::Multiply>({a, b});
}
inline Tensor operator/(const Tensor& a, const Tensor& b) {
  return detail::apply<math::primitive::Divide>({a, b});
}

// A comparison is 1 where it holds and 0 elsewhere.
inline Tensor operator<(const Tensor& a, const Tensor& b) {
  return detail::apply<math::primitive::Less>({a, b});
}
inline Tensor operator<=(const Tensor& a, const Tensor& b) {
  return detail::apply<math::primitive::LessEqual>({a, b});
}
inline Tensor operator>(const Tensor& a, const Tensor& b) { return b < a; }
inline Tensor operator>=(const Tensor& a, const Tensor& b) { return b <= a; }
inline Tensor equal(const Tensor& a, const Tensor& b) {
  return detail::apply<math::primitive::Equal>({a, b});
}

/// `yes` where `condition` is positive, else `no`.
inline Tensor where(const Tensor& condition, const Tensor& yes, const Tensor& no) {
  return detail::apply<math::primitive::Where>({condition, yes, no});
}

inline Tensor max(const Tensor& a, const Tensor& b) {
  return detail::apply<math::primitive::Max>({a, b});
}
inline Tensor min(const Tensor& a, const Tensor& b) {
  return detail::apply<math::primitive::Min>({a, b});
}
inline Tensor clamp(const Tensor& x, const Tensor& low, const Tensor& high) {
  return min(max(x, low), high);
}

inline Tensor abs(const Tensor& x) { return detail::apply<math::primitive::Abs>({x}); }
inline Tensor square(const Tensor& x) { return detail::apply<math::primitive::Square>({x}); }
inline Tensor sqrt(const Tensor& x) { return detail::apply<math::primitive::Sqrt>({x}); }
inline Tensor exp(const Tensor& x) { return detail::apply<math::primitive::Exp>({x}); }
inline Tensor expm1(const Tensor& x) { return detail::apply<math::primitive::Expm1>({x}); }
inline Tensor log(const Tensor& x) { return detail::apply<math::primitive::Log>({x}); }
inline Tensor log1p(const Tensor& x) { return detail::apply<math::primitive::Log1p>({x}); }
inline Tensor erf(const Tensor& x) { return detail::apply<math::primitive::Erf>({x}); }

inline Tensor tanh(const Tensor& x) { return detail::apply<math::primitive::Tanh>({x}); }
inline Tensor relu(const Tensor& x) { return detail::apply<math::primitive::Relu>({x}); }
inline Tensor sigmoid(const Tensor& x) { return detail::apply<math::primitive::Sigmoid>({x}); }
inline Tensor softplus(const Tensor& x) { return detail::apply<math::primitive::Softplus>({x}); }
inline Tensor log_sigmoid(const Tensor& x) { return math::log_sigmoid(x); }
inline Tensor elu(const Tensor& x) { return math::elu(x); }
inline Tensor silu(const Tensor& x) { return math::silu(x); }
inline Tensor gelu(const Tensor& x) { return math::gelu(x); }
inline Tensor leaky_relu(const Tensor& x, const Tensor& slope = 0.01) {
  return math::leaky_relu(x, slope);
}

/// `x`, with no gradient flowing back through it.
inline Tensor stop_gradient(const Tensor& x) { return graph::stop_gradient(x); }

/// In training, zeroes each value with probability `rate` and scales up the rest. In scoring, `x`.
inline Tensor dropout(const Tensor& x, double rate) {
  require(rate >= 0 && rate < 1, "dropout: the rate must be in [0, 1), not ", rate);
  if (rate == 0) return x;
  const Tensor mask = where(graph::noise(x.shape()) < rate, 0, 1 / (1 - rate));
  return x * where(graph::training(), mask, 1);
}

}  // namespace baleen
