#pragma once

// What a tree's split tries to raise. Rows are summed to a value and a weight, and a leaf predicts
// their ratio. `merit` is how much lower the loss of those rows is at `prediction` than at some
// fixed one, so a split gains its children's merit less its own.

#include "baleen/math/number.hpp"
#include "baleen/math/type_list.hpp"

namespace baleen::math {
namespace criterion {

/// Also Newton's step in boosting, where the value is minus the gradient and the weight is the
/// curvature.
struct SquaredError {
  template <class T>
  static T merit(const T& value, const T& weight, const T& prediction) {
    return prediction * (value + value - weight * prediction);
  }
};

/// For labels of 0 and 1, whose Gini impurity is twice their variance.
struct Gini {
  template <class T>
  static T merit(const T& value, const T& weight, const T& prediction) {
    return T(2) * SquaredError::merit(value, weight, prediction);
  }
};

/// The value is a count and the weight its exposure.
struct PoissonDeviance {
  template <class T>
  static T merit(const T& value, const T& weight, const T& rate) {
    return T(2) * (value * log(where(rate > T(0), rate, T(1))) - weight * rate);
  }
};

}  // namespace criterion

/// The kernels search for cuts under each of these.
using Criteria = TypeList<criterion::SquaredError, criterion::Gini, criterion::PoissonDeviance>;

}  // namespace baleen::math
