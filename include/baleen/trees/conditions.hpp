#pragma once

// What the rules on the way to a node say of each feature, in words.

#include <algorithm>
#include <iomanip>
#include <limits>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "baleen/trees/tree_sum.hpp"

namespace baleen::trees {

/// A name or level on one line, with no control characters for a terminal to obey.
inline std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 127; }, ' ');
  return text;
}

class Condition {
 public:
  Condition(const TreeSum& sum, const Schema& schema, int feature)
      : sum_(&sum), schema_(&schema), feature_(feature) {
    if (!schema.is_category(feature)) return;
    ids_.resize(schema.category(feature).id_count());
    std::ranges::iota(ids_, 0);
  }

  int feature() const { return feature_; }

  void narrow(const Tree& tree, const TreeNode& node, bool is_high) {
    const Rule& rule = node.rule;
    takes_missing_ &= tree.surrogates.empty() && node.missing_is_high == is_high;
    if (!schema_->is_category(feature_)) {
      if (is_high) from_ = std::max(from_, rule.threshold);
      if (!is_high) below_ = std::min(below_.value_or(kInfinity), rule.threshold);
      return;
    }
    // Where both sides are listed, a level that the node never saw is left unsaid.
    const bool lists_both = rule.set >= 0 && !tree.sets[rule.set].low.empty();
    std::erase_if(ids_, [&](int id) {
      const std::optional<bool> side = tree.is_high(rule, sum_->value_of_id(feature_, id));
      return side ? *side != is_high : lists_both || is_high;
    });
  }

  std::string text(std::size_t most_levels) const {
    const std::string name = printable(schema_->name(feature_));
    if (schema_->is_category(feature_)) return name + " in {" + levels(most_levels) + "}";
    if (below_ == -kInfinity) return name + " is missing";
    if (!below_ && from_ == -kInfinity) return name + " is known";
    const auto number = [](double value) { return message(std::setprecision(15), value); };
    const std::string range = !below_ ? name + " >= " + number(from_)
                              : from_ == -kInfinity
                                  ? name + " < " + number(*below_)
                                  : number(from_) + " <= " + name + " < " + number(*below_);
    return takes_missing_ && schema_->numbers[feature_].has_gaps ? range + ", or missing" : range;
  }

 private:
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();

  std::string levels(std::size_t most) const {
    std::vector<std::string> names;
    for (const int id : ids_) {
      const std::string level = id == 0 ? "(other)" : schema_->category(feature_).levels[id - 1];
      names.push_back(level.empty()          ? "(missing)"
                      : !level.contains(',') ? printable(level)
                                             : message(std::quoted(printable(level))));
    }
    std::ranges::sort(names);
    if (names.size() <= most) return listed(names);
    names.resize(most);
    return message(listed(names), " and ", ids_.size() - most, " more");
  }

  const TreeSum* sum_;
  const Schema* schema_;
  int feature_;
  double from_ = -kInfinity;
  std::optional<double> below_;
  bool takes_missing_ = true;
  std::vector<int> ids_;
};

}  // namespace baleen::trees
