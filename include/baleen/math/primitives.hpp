#pragma once

// The element-wise primitives. `value` is what a back end computes. `gradients` is recorded on
// graph tensors: given the gradient g of the result y, it returns that of each operand, and T()
// where none flows. Everything else that works element by element is an expression over these.

#include <array>
#include <numbers>
#include <string_view>

#include "baleen/math/activations.hpp"
#include "baleen/math/type_list.hpp"

namespace baleen::math {
namespace primitive {

struct Negate {
  static constexpr std::string_view kName = "negate";
  static constexpr int kArity = 1;
  template <class T>
  BALEEN_FORMULA static T value(const T& x) {
    return -x;
  }
  template <class T>
  static std::array<T, kArity> gradients(const T& g, const T& /*y*/, const T& /*x*/) {
    return {-g};
  }
};

struct Abs {
  static constexpr std::string_view kName = "abs";
  static constexpr int kArity = 1;
  template <class T>
  BALEEN_FORMULA static T value(const T& x) {
    return abs(x);
  }
  template <class T>
  static std::array<T, kArity> gradients(const T& g, const T& /*y*/, const T& x) {
    return {where(x, g, where(-x, -g, T(0)))};
  }
};

struct Square {
  static constexpr std::string_view kName = "square";
  static constexpr int kArity = 1;
  template <class T>
  BALEEN_FORMULA static T value(const T& x) {
    return square(x);
  }
  template <class T>
  static std::array<T, kArity> gradients(const T& g, const T& /*y*/, const T& x) {
    return {(g + g) * x};
  }
};

struct Sqrt {
  static constexpr std::string_view kName = "sqrt";
  static constexpr int kArity = 1;
  template <class T>
  BALEEN_FORMULA static T value(const T& x) {
    return sqrt(x);
  }
  template <class T>
  static std::array<T, kArity> gradients(const T& g, const T& y, const T& /*x*/) {
    return {g / (y + y)};
  }
};

struct Exp {
  static constexpr std::string_view kName = "exp";
  static constexpr int kArity = 1;
  template <class T>
  BALEEN_FORMULA static T value(const T& x) {
    return exp(x);
  }
  template <class T>
  static std::array<T, kArity> gradients(const T& g, const T& y, const T& /*x*/) {
    return {g * y};
  }
};

struct Expm1 {
  static constexpr std::string_view kName = "expm1";
  static constexpr int kArity = 1;
  template <class T>
  BALEEN_FORMULA static T value(const T& x) {
    return expm1(x);
  }
  template <class T>
  static std::array<T, kArity> gradients(const T& g, const T& /*y*/, const T& x) {
    return {g * exp(x)};
  }
};

struct Log {
  static constexpr std::string_view kName = "log";
  static constexpr int kArity = 1;
  template <class T>
  BALEEN_FORMULA static T value(const T& x) {
    return log(x);
  }
  template <class T>
  static std::array<T, kArity> gradients(const T& g, const T& /*y*/, const T& x) {
    return {g / x};
  }
};

struct Log1p {
  static constexpr std::string_view kName = "log1p";
  static constexpr int kArity = 1;
  template <class T>
  BALEEN_FORMULA static T value(const T& x) {
    return log1p(x);
  }
  template <class T>
  static std::array<T, kArity> gradients(const T& g, const T& /*y*/, const T& x) {
    return {g / (T(1) + x)};
  }
};

struct Tanh {
  static constexpr std::string_view kName = "tanh";
  static constexpr int kArity = 1;
  template <class T>
  BALEEN_FORMULA static T value(const T& x) {
    return tanh(x);
  }
  template <class T>
  static std::array<T, kArity> gradients(const T& g, const T& y, const T& /*x*/) {
    return {g * (T(1) - y * y)};
  }
};

struct Erf {
  static constexpr std::string_view kName = "erf";
  static constexpr int kArity = 1;
  template <class T>
  BALEEN_FORMULA static T value(const T& x) {
    return erf(x);
  }
  template <class T>
  static std::array<T, kArity> gradients(const T& g, const T& /*y*/, const T& x) {
    return {g * T(2 * std::numbers::inv_sqrtpi) * exp(-square(x))};
  }
};

struct Relu {
  static constexpr std::string_view kName = "relu";
  static constexpr int kArity = 1;
  template <class T>
  BALEEN_FORMULA static T value(const T& x) {
    return relu(x);
  }
  template <class T>
  static std::array<T, kArity> gradients(const T& g, const T& y, const T& /*x*/) {
    return {where(y, g, T(0))};
  }
};

struct Sigmoid {
  static constexpr std::string_view kName = "sigmoid";
  static constexpr int kArity = 1;
  template <class T>
  BALEEN_FORMULA static T value(const T& x) {
    return sigmoid(x);
  }
  template <class T>
  static std::array<T, kArity> gradients(const T& g, const T& y, const T& /*x*/) {
    return {g * y * (T(1) - y)};
  }
};

struct Softplus {
  static constexpr std::string_view kName = "softplus";
  static constexpr int kArity = 1;
  template <class T>
  BALEEN_FORMULA static T value(const T& x) {
    return softplus(x);
  }
  template <class T>
  static std::array<T, kArity> gradients(const T& g, const T& /*y*/, const T& x) {
    return {g * sigmoid(x)};
  }
};

struct Add {
  static constexpr std::string_view kName = "add";
  static constexpr int kArity = 2;
  template <class T>
  BALEEN_FORMULA static T value(const T& a, const T& b) {
    return a + b;
  }
  template <class T>
  static std::array<T, kArity> gradients(const T& g, const T& /*y*/, const T& /*a*/,
                                         const T& /*b*/) {
    return {g, g};
  }
};

struct Subtract {
  static constexpr std::string_view kName = "subtract";
  static constexpr int kArity = 2;
  template <class T>
  BALEEN_FORMULA static T value(const T& a, const T& b) {
    return a - b;
  }
  template <class T>
  static std::array<T, kArity> gradients(const T& g, const T& /*y*/, const T& /*a*/,
                                         const T& /*b*/) {
    return {g, -g};
  }
};

struct Multiply {
  static constexpr std::string_view kName = "multiply";
  static constexpr int kArity = 2;
  template <class T>
  BALEEN_FORMULA static T value(const T& a, const T& b) {
    return a * b;
  }
  template <class T>
  static std::array<T, kArity> gradients(const T& g, const T& /*y*/, const T& a, const T& b) {
    return {g * b, g * a};
  }
};

struct Divide {
  static constexpr std::string_view kName = "divide";
  static constexpr int kArity = 2;
  template <class T>
  BALEEN_FORMULA static T value(const T& a, const T& b) {
    return a / b;
  }
  template <class T>
  static std::array<T, kArity> gradients(const T& g, const T& y, const T& /*a*/, const T& b) {
    return {g / b, -(g / b) * y};
  }
};

struct Max {
  static constexpr std::string_view kName = "max";
  static constexpr int kArity = 2;
  template <class T>
  BALEEN_FORMULA static T value(const T& a, const T& b) {
    return where(a < b, b, a);
  }
  template <class T>
  static std::array<T, kArity> gradients(const T& g, const T& /*y*/, const T& a, const T& b) {
    return {where(a < b, T(0), g), where(a < b, g, T(0))};
  }
};

struct Min {
  static constexpr std::string_view kName = "min";
  static constexpr int kArity = 2;
  template <class T>
  BALEEN_FORMULA static T value(const T& a, const T& b) {
    return where(b < a, b, a);
  }
  template <class T>
  static std::array<T, kArity> gradients(const T& g, const T& /*y*/, const T& a, const T& b) {
    return {where(b < a, T(0), g), where(b < a, g, T(0))};
  }
};

struct Less {
  static constexpr std::string_view kName = "less";
  static constexpr int kArity = 2;
  template <class T>
  BALEEN_FORMULA static T value(const T& a, const T& b) {
    return indicator<T>(a < b);
  }
  template <class T>
  static std::array<T, kArity> gradients(const T& /*g*/, const T& /*y*/, const T& /*a*/,
                                         const T& /*b*/) {
    return {T(), T()};
  }
};

struct LessEqual {
  static constexpr std::string_view kName = "less_equal";
  static constexpr int kArity = 2;
  template <class T>
  BALEEN_FORMULA static T value(const T& a, const T& b) {
    return indicator<T>(a <= b);
  }
  template <class T>
  static std::array<T, kArity> gradients(const T& /*g*/, const T& /*y*/, const T& /*a*/,
                                         const T& /*b*/) {
    return {T(), T()};
  }
};

struct Equal {
  static constexpr std::string_view kName = "equal";
  static constexpr int kArity = 2;
  template <class T>
  BALEEN_FORMULA static T value(const T& a, const T& b) {
    return indicator<T>(a == b);
  }
  template <class T>
  static std::array<T, kArity> gradients(const T& /*g*/, const T& /*y*/, const T& /*a*/,
                                         const T& /*b*/) {
    return {T(), T()};
  }
};

struct Where {
  static constexpr std::string_view kName = "where";
  static constexpr int kArity = 3;
  template <class T>
  BALEEN_FORMULA static T value(const T& c, const T& a, const T& b) {
    return where(c > T(0), a, b);
  }
  template <class T>
  static std::array<T, kArity> gradients(const T& g, const T& /*y*/, const T& c, const T& /*a*/,
                                         const T& /*b*/) {
    return {T(), where(c, g, T(0)), where(c, T(0), g)};
  }
};

}  // namespace primitive

template <class... Each>
struct PrimitiveList : TypeList<Each...> {
  static constexpr std::array<std::string_view, sizeof...(Each)> kNames{Each::kName...};
  static constexpr std::array<int, sizeof...(Each)> kArities{Each::kArity...};
};

/// The one list from which every back end builds its dispatch.
using Primitives =
    PrimitiveList<primitive::Negate, primitive::Abs, primitive::Square, primitive::Sqrt,
                  primitive::Exp, primitive::Expm1, primitive::Log, primitive::Log1p,
                  primitive::Tanh, primitive::Erf, primitive::Relu, primitive::Sigmoid,
                  primitive::Softplus, primitive::Add, primitive::Subtract, primitive::Multiply,
                  primitive::Divide, primitive::Max, primitive::Min, primitive::Less,
                  primitive::LessEqual, primitive::Equal, primitive::Where>;

template <class Primitive>
inline constexpr int kPrimitive = Primitives::index_of<Primitive>();

/// The primitive's value for the operands operand(0), operand(1), ...
template <class Primitive, class Operand>
BALEEN_FORMULA auto value_of(const Operand& operand) {
  if constexpr (Primitive::kArity == 1) {
    return Primitive::value(operand(0));
  } else if constexpr (Primitive::kArity == 2) {
    return Primitive::value(operand(0), operand(1));
  } else {
    return Primitive::value(operand(0), operand(1), operand(2));
  }
}

}  // namespace baleen::math
