#pragma once

// Ridge, logistic and Poisson regression by iteratively reweighted least squares, which is Newton's
// method. Gradients are doubles and decide the answer; the Hessian only steers, so it is a float
// product.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "baleen/classic/curvature.hpp"
#include "baleen/classic/linear_model.hpp"
#include "baleen/cpu/kernels.hpp"
#include "baleen/data/learn.hpp"
#include "baleen/math/objectives.hpp"

namespace baleen {

/// The Hessian has the square of this many entries.
inline constexpr std::size_t kMostCoefficients = 4000;

/// The fit minimises the weighted sum of the rows' losses (half the squared error, or half the
/// deviance) plus l2 / 2 times the squared coefficients, without the intercept.
struct LinearOptions {
  Regression family = Regression::kRidge;
  double l2 = 1;
  bool log_scale = false;
};

namespace classic {

template <class Objective>
class Newton {
 public:
  Newton(const Sample& sample, const LinearModel& model, double l2)
      : sample_(sample),
        l2_(l2),
        dense_(model.encoder.width() + 1),
        size_(model.coefficients.size()),
        numbers_(model.encoder.matrix(sample.inputs, sample.rows, dense_, sample.pool)) {
    for (std::size_t i = 0; i < sample.rows.size(); ++i) numbers_[(i + 1) * dense_ - 1] = 1;
    std::exclusive_scan(model.id_counts.begin(), model.id_counts.end(), std::back_inserter(starts_),
                        dense_);
  }

  std::vector<double> minimize(std::vector<double> point) const {
    constexpr int kMostHessians = 200;
    // The more coefficients, the more gradients one Hessian is worth.
    const int steps_a_hessian = 1 + static_cast<int>(size_) / 128;
    Quadratic here = expand(point, true);
    std::optional<Curvature> curvature;
    double first_fall = 0;
    for (int step = 1; step <= kMostHessians * steps_a_hessian; ++step) {
      sample_.progress(1 - std::pow(0.7, (step - 1.0) / steps_a_hessian));
      if (!here.hessian.empty()) curvature.emplace(Cholesky(std::move(here.hessian), size_, 1e-7));
      const std::vector<double> direction = curvature->solve(here.gradient);
      const double fall = Curvature::dot(direction, here.gradient);
      require(std::isfinite(fall), "the regression cannot be fitted: the target '",
              sample_.labels.name, "' is too large");
      first_fall = std::max(first_fall, fall);

      if (fall <= 1e-13 * first_fall) break;
      // Near the answer the Hessian hardly changes, and in ridge regression it never does.
      const bool renews = !std::is_same_v<Objective, math::objective::Squared> &&
                          fall > 1e-5 * first_fall && step % steps_a_hessian == 0;
      for (double length = 1;; length /= 2) {
        if (length < 1e-9) return point;
        std::vector<double> tried = point;
        Curvature::add(-length, direction, tried);
        Quadratic there = expand(tried, renews);
        if (!(there.loss <= here.loss + 1e-14 * std::abs(here.loss))) continue;
        // Both differences point backwards, which BFGS does not mind.
        Curvature::add(-1, tried, point);
        Curvature::add(-1, there.gradient, here.gradient);
        curvature->correct(std::move(point), std::move(here.gradient));
        here = std::move(there);
        point = std::move(tried);
        break;
      }
    }
    return point;
  }

 private:
  struct Quadratic {
    double loss = 0;
    std::vector<double> gradient;
    /// The lower triangle, or nothing.
    std::vector<double> hessian;
  };

  static constexpr std::size_t kBlock = 256;
  static constexpr std::size_t kValuesAPart = 1 << 17;

  /// The parts depend on the data alone, so threads do not change the sums.
  Quadratic expand(const std::vector<double>& point, bool with_hessian) const {
    const std::size_t rows = sample_.rows.size();
    const std::size_t count =
        std::clamp<std::size_t>(std::min({rows * size_ / kValuesAPart, rows / (2 * size_),
                                          (std::size_t{1} << 23U) / (size_ * size_)}),
                                1, 16);
    std::vector<Quadratic> parts(count);
    sample_.pool.run(static_cast<int>(count), [&](int i, int /*thread*/) {
      Quadratic part{0, std::vector<double>(size_),
                     std::vector<double>(with_hessian ? size_ * size_ : 0)};
      Floats weighted(with_hessian ? kBlock * dense_ : 0);
      for (std::size_t first = rows * i / count, end = rows * (i + 1) / count; first < end;
           first += kBlock)
        add_block(point, first, std::min(end, first + kBlock), weighted, part);
      parts[i] = std::move(part);
    });
    Quadratic total = std::move(parts[0]);
    for (const Quadratic& part : std::span(parts).subspan(1)) {
      total.loss += part.loss;
      std::ranges::transform(total.gradient, part.gradient, total.gradient.begin(), std::plus());
      std::ranges::transform(total.hessian, part.hessian, total.hessian.begin(), std::plus());
    }
    total.loss = sample_.cluster().sum(total.loss);
    for (std::vector<double>* sums : {&total.gradient, &total.hessian})
      sample_.cluster().add_up(std::span(*sums));
    for (std::size_t i = 0; i < size_; ++i) {
      if (i + 1 == dense_) continue;
      total.loss += l2_ / 2 * point[i] * point[i];
      total.gradient[i] += l2_ * point[i];
      if (with_hessian) total.hessian[i * size_ + i] += l2_;
    }
    return total;
  }

  void add_block(const std::vector<double>& point, std::size_t first, std::size_t end,
                 Floats& weighted, Quadratic& sum) const {
    std::vector<std::size_t> places(starts_.size());
    for (std::size_t i = first; i < end; ++i) {
      const Row row = sample_.rows[i];
      const float* x = &numbers_[i * dense_];
      double score = std::transform_reduce(x, x + dense_, point.begin(), 0.0);
      for (std::size_t k = 0; k < places.size(); ++k)
        score += point[places[k] = starts_[k] + sample_.inputs.ids[k][row]];
      const double y = sample_.labels.values[row], weight = sample_.labels.weight(row);
      const math::Slope<double> slope = Objective::slope(0, &score, y, 0.0);
      const double gradient = weight * slope.gradient, curvature = weight * slope.curvature;
      sum.loss += weight * Objective::loss(&score, y, 0.0);
      for (std::size_t j = 0; j < dense_; ++j) sum.gradient[j] += gradient * x[j];
      for (const std::size_t place : places) sum.gradient[place] += gradient;
      if (sum.hessian.empty()) continue;
      for (std::size_t j = 0; j < dense_; ++j)
        weighted[(i - first) * dense_ + j] = static_cast<float>(curvature) * x[j];
      for (std::size_t k = 0; k < places.size(); ++k) {
        double* own = &sum.hessian[places[k] * size_];
        for (std::size_t j = 0; j < dense_; ++j) own[j] += curvature * x[j];
        for (std::size_t other = 0; other <= k; ++other) own[places[other]] += curvature;
      }
    }
    if (!sum.hessian.empty()) add_products(first, end, weighted, sum.hessian);
  }

  /// In strips that end at the diagonal, so that little of the upper triangle is computed.
  void add_products(std::size_t first, std::size_t end, const Floats& weighted,
                    std::vector<double>& hessian) const {
    constexpr int kStrip = 96;
    const cpu::KernelTable& kernels = cpu::kernels();
    const auto dense = static_cast<int>(dense_);
    Floats strip(std::min(kStrip, dense) * dense_);
    Floats workspace(2 * kernels.tile_rows * kernels.tile_rows);
    for (int top = 0; top < dense; top += kStrip) {
      const int bottom = std::min(top + kStrip, dense);
      kernels.product({&weighted[top], 1, dense}, {&numbers_[first * dense_], dense, 1},
                      bottom - top, static_cast<int>(end - first), bottom, strip.data(),
                      workspace.data());
      for (int i = top; i < bottom; ++i) {
        for (int j = 0; j <= i; ++j) hessian[i * size_ + j] += strip[(i - top) * bottom + j];
      }
    }
  }

  const Sample& sample_;
  double l2_;
  /// The numbers and the intercept's 1.
  std::size_t dense_;
  std::size_t size_;
  Floats numbers_;
  /// Of each category's coefficients.
  std::vector<std::size_t> starts_;
};

}  // namespace classic

/// The model gives the expected label, or the chance that it is above 0, or a rate. Numbers are
/// standardised, and each level of a category has a coefficient.
inline LinearModel learn(const Sample& sample, const LinearOptions& options) {
  require(options.l2 >= 0 && std::isfinite(options.l2), "l2 must be at least 0, not ", options.l2);
  LinearModel model{.family = options.family, .id_counts = sample.schema.id_counts()};
  model.encoder = Encoder::fit(sample.schema, sample.inputs, sample.rows, {options.log_scale},
                               sample.pool, sample.cluster());
  const std::size_t size = model.size();
  require(size <= kMostCoefficients, "a linear model has at most ", kMostCoefficients,
          " coefficients, and these columns and levels need ", size,
          "; raise min_level_rows or ignore some columns");
  model.coefficients.resize(size);
  const auto fit = [&]<class Objective>(Objective /*objective*/, double intercept) {
    model.coefficients[model.encoder.width()] = intercept;
    model.coefficients =
        classic::Newton<Objective>(sample, model, options.l2).minimize(model.coefficients);
  };
  if (options.family == Regression::kLogistic) {
    const double pay = sample.labels.classes(sample.rows).mean(sample.rows);
    fit(math::objective::Logistic(), std::log(pay / (1 - pay)));
  } else if (options.family == Regression::kPoisson) {
    sample.labels.require_counts(sample.rows);
    fit(math::objective::Poisson(), std::log(sample.labels.mean(sample.rows)));
  } else {
    fit(math::objective::Squared(), sample.labels.mean(sample.rows));
  }
  return model;
}

}  // namespace baleen
