#pragma once

// A learner's section of a program is its options struct, so each default is written once.

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "baleen/classic/lifetimes.hpp"
#include "baleen/classic/linear.hpp"
#include "baleen/classic/multiplier.hpp"
#include "baleen/classic/smote.hpp"
#include "baleen/classic/svm.hpp"
#include "baleen/models/file/learner_file.hpp"
#include "baleen/trees/boost.hpp"
#include "baleen/trees/decision_tree.hpp"
#include "baleen/trees/forest.hpp"
#include "baleen/trees/poisson_tree.hpp"

namespace baleen {

inline Names names_of(Loss /*any*/) {
  return {"squared", "logistic", "poisson", "tweedie", "quantile", "awmse", "ziln"};
}
inline Names names_of(TreeShape /*any*/) { return {"depth-wise", "leaf-wise", "oblivious"}; }
inline Names names_of(SvmKernel /*any*/) { return {"rbf", "polynomial"}; }
inline Names names_of(SmoteLevels /*any*/) { return {"copy", "vote"}; }

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TreeOptions, depth, leaf_rows, pruning_share)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PoissonTreeOptions, depth, split_rows, leaf_rows, complexity,
                                   shrink, surrogates, table_folds, one_standard_error)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ForestOptions, regression, trees, features, leaf_rows, depth,
                                   bins, native_levels, permutation_importance)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BoostOptions, loss, power, level, trees, rate, patience, shape,
                                   depth, leaves, leaf_rows, l2, row_share, feature_share, bins,
                                   native_levels, increasing, decreasing)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SvmOptions, kernel, cost, gamma, degree, offset, balance,
                                   tolerance, cache_megabytes, log_scale)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LinearOptions, family, l2, log_scale)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MultiplierOptions, column)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SmoteOptions, ratio, neighbours, levels)

using LearnerOptions = std::variant<TreeOptions, PoissonTreeOptions, ForestOptions, BoostOptions,
                                    SvmOptions, LinearOptions, LifetimeOptions, MultiplierOptions>;

namespace program {

/// Each learner's section, with its defaults.
inline const std::map<std::string, LearnerOptions> kLearners{{"tree", TreeOptions()},
                                                             {"poisson_tree", PoissonTreeOptions()},
                                                             {"forest", ForestOptions()},
                                                             {"boost", BoostOptions()},
                                                             {"svm", SvmOptions()},
                                                             {"linear", LinearOptions()},
                                                             {"lifetimes", LifetimeOptions()},
                                                             {"multiplier", MultiplierOptions()}};

/// Empty for a network.
inline std::string learner_section(const Json& program) {
  for (const auto& learner : kLearners) {
    if (program.contains(learner.first)) return learner.first;
  }
  return {};
}

inline bool is_network(const Json& program) { return learner_section(program).empty(); }

inline LearnerOptions learner_options(const Json& program) {
  const std::string section = learner_section(program);
  LearnerOptions result = kLearners.at(section);
  with_json_errors("a program's " + section, [&] {
    std::visit([&](auto& options) { program[section].get_to(options); }, result);
  });
  return result;
}

/// Nothing if the program does not oversample.
inline std::optional<SmoteOptions> smote_options(const Json& program) {
  const SmoteOptions options = program["oversampling"];
  return options.ratio == 0 ? std::nullopt : std::optional(options);
}

}  // namespace program
}  // namespace baleen
