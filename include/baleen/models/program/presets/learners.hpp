#pragma once

// Trees and the classic learners.

#include <array>

#include "baleen/models/program/presets/preset.hpp"

namespace baleen::program {

inline constexpr std::array kLearnerPresets{
    Preset{"boost", "Gradient boosting with the Tweedie loss, stopped early", R"json({
  "boost": {"trees": 2000, "rate": 0.05, "feature_share": 0.7}
})json"},
    Preset{"boost-ziln", "Gradient boosting of the three outputs of the zero-inflated log-normal",
           R"json({"base": "boost", "boost": {"loss": "ziln"}})json"},
    Preset{"boost-awmse",
           "Leaf-wise boosting with AgentLTV's sign-aware loss; it can score below 0",
           R"json({
  "base": "boost",
  "boost": {"loss": "awmse", "shape": "leaf-wise", "leaves": 15, "leaf_rows": 50},
  "calibration": {"match_total": false}
})json",
           Origin::kAfter},
    Preset{"tree", "A decision tree of who pays, with reduced-error pruning (Sifa et al. 2015)",
           R"json({"tree": {}})json", Origin::kSpecified},
    Preset{"tree-smote", "The decision tree after SMOTE-NC",
           R"json({"base": "tree", "oversampling": {"ratio": 0.5}})json", Origin::kSpecified},
    Preset{"forest", "A random forest of who pays (Sifa et al. 2015)", R"json({"forest": {}})json",
           Origin::kSpecified},
    Preset{"forest-smote", "The random forest after SMOTE-NC",
           R"json({"base": "forest", "oversampling": {"ratio": 0.5}})json", Origin::kSpecified},
    Preset{"forest-regression", "A random forest of the target's value", R"json({
  "forest": {"regression": true, "leaf_rows": 20},
  "calibration": {"match_total": false}
})json"},
    Preset{"poisson-tree",
           "A Poisson regression tree of counts, as rpart grows it (Sifa et al. 2015)",
           R"json({"poisson_tree": {}, "calibration": {"match_total": false}})json",
           Origin::kSpecified},
    Preset{"svm",
           "A support vector machine of who pays, with an RBF kernel; it keeps training rows",
           R"json({"svm": {"log_scale": true}})json", Origin::kSpecified},
    Preset{"svm-polynomial",
           "The support vector machine with a polynomial kernel; it keeps training rows",
           R"json({"base": "svm", "svm": {"kernel": "polynomial"}})json", Origin::kSpecified},
    Preset{"ridge", "Ridge regression", R"json({
  "features": {"min_level_rows": 200},
  "linear": {}
})json"},
    Preset{"logistic", "Logistic regression of who pays", R"json({
  "base": "ridge",
  "linear": {"family": "logistic", "log_scale": true}
})json"},
    Preset{"poisson", "Poisson regression of counts",
           R"json({"base": "ridge", "linear": {"family": "poisson", "log_scale": true}})json",
           Origin::kSpecified},
    Preset{"bg-nbd", "BG/NBD purchases times Gamma-Gamma spend (Fader, Hardie and Lee 2005)",
           R"json({"lifetimes": {}})json", Origin::kSpecified},
    Preset{"pareto-nbd", "Pareto/NBD purchases (Schmittlein et al. 1987) times Gamma-Gamma spend",
           R"json({"lifetimes": {"process": "pareto-nbd"}})json", Origin::kSpecified},
    Preset{"early-spend", "The baseline: observed spend times one multiplier",
           R"json({"multiplier": {}})json"},
};

}  // namespace baleen::program
