#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "baleen/metrics/ranks.hpp"
#include "baleen/trees/score/scorer.hpp"

namespace baleen {

/// One size of a pruned Poisson tree. Errors are shares of the root's deviance.
struct ComplexityRow {
  double complexity = 0;
  int splits = 0;
  double error = 0;
  /// Cross-validated, with its standard error; 0 without cross-validation.
  double held_out_error = 0;
  double held_out_deviation = 0;
};

/// What a learner found besides the trees. Each fills only its own part.
struct TreeReport {
  std::vector<ComplexityRow> complexity{};
  /// A forest's: for each training row, the mean of the trees that did not see it, or NaN.
  std::vector<double> out_of_bag{};
  /// The share of wrong classes among those, or their mean squared error.
  Metric out_of_bag_error{};
  /// For each feature, how much a tree's out-of-bag error rises when its values are shuffled.
  std::vector<double> permutation_importance{};
  /// Boosting's: the mean loss of the validation rows after each round.
  std::vector<double> validation_losses{};
};

/// What every tree learner returns. Copies share the trees.
class TreeModel {
 public:
  explicit TreeModel(TreeSum sum, TreeReport found = {})
      : report(std::move(found)), scorer_(std::make_shared<const trees::Scorer>(std::move(sum))) {}

  const TreeSum& sum() const { return scorer_->sum(); }
  const trees::Scorer& scorer() const { return *scorer_; }
  Outputs score(const Inputs& inputs, ThreadPool& pool) const {
    return scorer_->score(inputs, pool);
  }

  TreeReport report;

 private:
  std::shared_ptr<const trees::Scorer> scorer_;
};

}  // namespace baleen
