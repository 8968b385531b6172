#pragma once

// The support vector machine (Cortes and Vapnik 1995), for who pays.

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "baleen/classic/svm_solver.hpp"
#include "baleen/data/learn.hpp"
#include "baleen/data/splits.hpp"
#include "baleen/metrics/ordering.hpp"

namespace baleen {

enum class SvmKernel {
  /// exp(-gamma |x - z|^2)
  kRbf,
  /// (gamma x.z + offset)^degree
  kPolynomial,
};

/// Time grows with the square of the rows, or faster.
inline constexpr std::size_t kMostSvmRows = 100'000;

/// Whichever of cost, gamma and degree is 0 is chosen by a grid search.
struct SvmOptions {
  SvmKernel kernel = SvmKernel::kRbf;
  double cost = 0;
  double gamma = 0;
  int degree = 0;
  double offset = 1;
  /// Gives both classes the same total cost. Without it a rare class is simply never predicted.
  bool balance = true;
  double tolerance = 1e-3;
  int cache_megabytes = 128;
  bool log_scale = false;
};

namespace classic {

/// Three-fold AUC over cost 2^-5 ... 2^15, gamma 2^-15 ... 2^3 and degree 2 or 3: first in steps of
/// 2^4, then in steps of 2^2 around the best.
class SvmSearch {
 public:
  struct Setting {
    double cost;
    cpu::Similarity kind;
  };

  /// `weights` carry each point's class as their sign.
  SvmSearch(const Points& points, std::span<const double> weights, const SvmOptions& options,
            const Sample& sample)
      : points_(points), weights_(weights), options_(options), sample_(sample) {}

  Setting best() {
    std::vector<int> degrees{options_.degree};
    if (options_.kernel == SvmKernel::kRbf) degrees = {0};
    if (options_.kernel == SvmKernel::kPolynomial && options_.degree == 0) degrees = {2, 3};
    std::vector<Setting> grid =
        crossed(powers(options_.cost, -5, 15, 4), powers(options_.gamma, -15, 1, 4), degrees);
    if (grid.size() == 1) return grid[0];
    make_folds();
    const Setting coarse = best_of(grid);
    const int cost = std::ilogb(coarse.cost), gamma = std::ilogb(coarse.kind.gamma);
    return best_of(crossed(powers(options_.cost, std::max(-5, cost - 2), std::min(15, cost + 2), 2),
                           powers(options_.gamma, std::max(-15, gamma - 2), gamma + 2, 2),
                           {coarse.kind.degree}));
  }

 private:
  static constexpr int kFolds = 3;
  static constexpr std::size_t kRowsOfAClass = 750;

  struct Part {
    Points points;
    std::vector<double> weights;
  };

  static std::vector<double> powers(double given, int first, int last, int step) {
    if (given > 0) return {given};
    std::vector<double> values;
    for (int power = first; power <= last; power += step) values.push_back(std::ldexp(1.0, power));
    return values;
  }

  std::vector<Setting> crossed(const std::vector<double>& costs, const std::vector<double>& gammas,
                               const std::vector<int>& degrees) const {
    std::vector<Setting> grid;
    for (const double cost : costs) {
      for (const double gamma : gammas) {
        for (const int degree : degrees)
          grid.push_back(
              {cost, {static_cast<float>(gamma), degree, static_cast<float>(options_.offset)}});
      }
    }
    return grid;
  }

  /// A class that is sampled down keeps its total weight, so that a cost means the same.
  void make_folds() {
    Rows rows;
    std::vector<double> weights;
    for (const bool pays : {false, true}) {
      Rows own = all_rows(weights_.size());
      std::erase_if(own, [&](Row row) { return (weights_[row] > 0) != pays; });
      require(own.size() >= kFolds, "the grid search needs ", kFolds,
              " rows of each class, and one has ", own.size(), "; set cost, gamma and degree");
      Random(sample_.seed).shuffle(own);
      const std::size_t kept = std::min(own.size(), kRowsOfAClass);
      for (const Row row : std::span(own).first(kept)) {
        rows.push_back(row);
        weights.push_back(weights_[row] * static_cast<double>(own.size()) /
                          static_cast<double>(kept));
      }
    }
    const Folds folds = Folds::stratified(weights, kFolds, sample_.seed);
    const auto part = [&](const Rows& places) {
      return Part{points_.take(picked<Row>(rows, places)), picked<double>(weights, places)};
    };
    for (int fold = 0; fold < kFolds; ++fold)
      folds_.emplace_back(part(folds.split(fold).train), part(folds.split(fold).held_out));
  }

  /// 0 for a setting that is slow to converge even here. Of near ties the one with fewer support
  /// vectors wins: where every point is one, the decision values have no steady scale.
  double quality(const Setting& setting) const {
    ThreadPool alone(1);
    double total = 0;
    for (const auto& [train, held_out] : folds_) {
      std::vector<double> costs = train.weights;
      for (double& cost : costs) cost *= setting.cost;
      const SolverLimits limits{0.05, 10 * costs.size() + 1000, std::size_t{1} << 24U};
      const std::optional<Machine> machine =
          SvmSolver(train.points, costs, setting.kind, limits, alone).solve();
      if (!machine) return 0;
      const std::vector<double> values = machine->decide(held_out.points);
      total += auc(held_out.weights, values).value_or(0) -
               0.02 * static_cast<double>(machine->coefficients.size()) /
                   static_cast<double>(costs.size());
    }
    return total;
  }

  Setting best_of(const std::vector<Setting>& grid) const {
    sample_.progress(0);
    std::vector<double> qualities(grid.size());
    sample_.pool.run(static_cast<int>(grid.size()),
                     [&](int i, int /*thread*/) { qualities[i] = quality(grid[i]); });
    return grid[std::ranges::max_element(qualities) - qualities.begin()];
  }

  const Points& points_;
  std::span<const double> weights_;
  const SvmOptions& options_;
  const Sample& sample_;
  std::vector<std::pair<Part, Part>> folds_;
};

/// What the search and the fit both start from.
struct SvmProblem {
  SvmProblem(const Sample& sample, const SvmOptions& options) {
    require(sample.rows.size() <= kMostSvmRows, "a kernel SVM takes at most ", kMostSvmRows,
            " rows, and this has ", sample.rows.size(), "; use a sample of them, or a forest");
    for (const double value : {options.cost, options.gamma, options.offset})
      require(value >= 0 && value < 1e30,
              "cost, gamma and offset must be at least 0, and finite, not ", value);
    require(options.degree >= 0 && options.degree <= kHighestDegree, "the degree must be at most ",
            kHighestDegree, ", not ", options.degree);
    require(options.tolerance >= 1e-6 && options.cache_megabytes >= 0,
            "the tolerance must be at least 1e-6, and the cache at least 0");
    const Labels classes = sample.labels.classes(sample.rows);
    const double pay = options.balance ? classes.mean(sample.rows) : 0.5;
    for (const Row row : sample.rows)
      weights.push_back(classes.weight(row) / (2 * (classes.values[row] > 0 ? pay : pay - 1)));
    encoder =
        Encoder::fit(sample.schema, sample.inputs, sample.rows, {options.log_scale}, sample.pool);
    points = Points::of(encoder, sample.inputs, sample.rows, sample.pool);
    setting = SvmSearch(points, weights, options, sample).best();
  }

  /// With each point's class as their sign.
  std::vector<double> weights;
  Encoder encoder;
  Points points;
  SvmSearch::Setting setting{};
};

}  // namespace classic

/// The options with what the grid search chooses.
inline SvmOptions searched(const Sample& sample, SvmOptions options) {
  const auto [cost, kind] = classic::SvmProblem(sample, options).setting;
  options.cost = cost;
  options.gamma = kind.gamma;
  options.degree = kind.degree;
  return options;
}

inline SvmModel learn(const Sample& sample, const SvmOptions& options) {
  classic::SvmProblem problem(sample, options);
  const auto [cost, kind] = problem.setting;
  for (double& weight : problem.weights) weight *= cost;
  sample.progress(0.5);
  const classic::SolverLimits limits{options.tolerance,
                                     std::max<std::size_t>(10'000'000, 200 * sample.rows.size()),
                                     static_cast<std::size_t>(options.cache_megabytes) << 20U};
  auto machine =
      classic::SvmSolver(problem.points, problem.weights, kind, limits, sample.pool).solve();
  require(machine.has_value(), "the SVM does not converge with cost ", cost, " and gamma ",
          kind.gamma, "; lower them");
  return {std::move(problem.encoder), cost, *std::move(machine)};
}

}  // namespace baleen
