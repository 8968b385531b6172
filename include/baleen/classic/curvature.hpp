#pragma once

#include <numeric>
#include <utility>
#include <vector>

#include "baleen/classic/cholesky.hpp"

namespace baleen::classic {

/// A Hessian from an earlier point, corrected by BFGS for the steps since (Nocedal 1980).
class Curvature {
 public:
  using Vector = std::vector<double>;

  explicit Curvature(Cholesky hessian) : hessian_(std::move(hessian)) {}

  /// `change` is what `step` did to the gradient.
  void correct(Vector step, Vector change) {
    if (const double product = dot(step, change); product > 0)
      corrections_.emplace_back(std::move(step), std::move(change), product);
  }

  Vector solve(Vector b) const {
    Vector shares(corrections_.size());
    for (std::size_t i = shares.size(); i-- > 0;) {
      const auto& [step, change, product] = corrections_[i];
      shares[i] = dot(step, b) / product;
      add(-shares[i], change, b);
    }
    b = hessian_.solve(std::move(b));
    for (std::size_t i = 0; i < shares.size(); ++i) {
      const auto& [step, change, product] = corrections_[i];
      add(shares[i] - dot(change, b) / product, step, b);
    }
    return b;
  }

  static double dot(const Vector& x, const Vector& y) {
    return std::transform_reduce(x.begin(), x.end(), y.begin(), 0.0);
  }

  static void add(double times, const Vector& x, Vector& to) {
    for (std::size_t i = 0; i < x.size(); ++i) to[i] += times * x[i];
  }

 private:
  struct Correction {
    Vector step;
    Vector change;
    double product;
  };

  Cholesky hessian_;
  std::vector<Correction> corrections_;
};

}  // namespace baleen::classic
