#pragma once

// One tree as text that a person can act on, or as a Graphviz picture.

#include <algorithm>
#include <iomanip>
#include <string>
#include <utility>
#include <vector>

#include "baleen/trees/conditions.hpp"

namespace baleen {

struct RuleOptions {
  /// Which of the model's trees.
  std::size_t tree = 0;
  /// What to call a node's value.
  std::string value = "value";
};

namespace trees {

class TreeWriter {
 public:
  TreeWriter(const TreeSum& sum, const Schema& schema, RuleOptions options)
      : sum_(sum), schema_(schema), options_(std::move(options)), tree_(checked_tree()) {}

  std::string rules() const {
    std::vector<std::pair<float, std::string>> found;
    collect(0, {}, found);
    std::ranges::stable_sort(found, std::greater(), &std::pair<float, std::string>::first);
    std::string text = message("All: ", value(0), ", ", size(0), '\n');
    for (std::size_t i = 0; tree_.size() > 1 && i < found.size(); ++i)
      text += message("\nRule ", i + 1, ": ", found[i].second);
    return text;
  }

  /// Darker boxes have higher values, and the lower child is on the left.
  std::string graphviz() const {
    const auto [least, most] = std::ranges::minmax(tree_.nodes, {}, &TreeNode::value);
    std::string text =
        "digraph tree {\n  ordering=out;\n  node [shape=box, style=\"filled,rounded\", "
        "fontname=Helvetica];\n  edge [fontname=Helvetica];\n";
    for (int at = 0; at < tree_.size(); ++at) {
      const TreeNode& node = tree_.nodes[at];
      if (is_empty(at)) continue;
      const double shade = most.value > least.value
                               ? std::sqrt((node.value - least.value) / (most.value - least.value))
                               : 0;
      text += message("  n", at, " [label=\"", escaped(value(at)), "\\n", size(at),
                      "\", fillcolor=\"0.58 ", std::fixed, std::setprecision(2),
                      0.04 + 0.66 * shade, " 1\"];\n");
      if (node.is_leaf()) continue;
      const bool high_is_less = tree_.nodes[node.low + 1].value < tree_.nodes[node.low].value;
      for (const bool is_high : {high_is_less, !high_is_less}) {
        if (is_empty(node.low + (is_high ? 1 : 0))) continue;
        Condition condition(sum_, schema_, node.rule.feature);
        condition.narrow(tree_, node, is_high);
        text += message("  n", at, " -> n", node.low + (is_high ? 1 : 0), " [label=\" ",
                        escaped(condition.text(kLevelsInAPicture)), "\"];\n");
      }
    }
    return text + "}\n";
  }

 private:
  static constexpr std::size_t kLevelsInAPicture = 12;

  const Tree& checked_tree() const {
    require(options_.tree < sum_.trees.size(), "the model has only ", sum_.trees.size(), " trees");
    return sum_.trees[options_.tree];
  }

  /// An oblivious tree has branches that no row took, or ever could.
  bool is_empty(int at) const { return at > 0 && tree_.nodes[at].rows == 0; }

  static std::string escaped(const std::string& text) {
    std::string result;
    for (const char c : text)
      result += c == '&' ? "&amp;" : c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
    return result;
  }

  std::string value(int at) const {
    return message(options_.value, ' ',
                   tree_.nodes[at].value * (sum_.link == Link::kIdentity ? sum_.unit : 1));
  }

  std::string size(int at) const {
    const int rows = tree_.nodes[at].rows;
    return message(rows, rows == 1 ? " row (" : " rows (", std::setprecision(3),
                   100.0 * rows / std::max(1, tree_.nodes[0].rows), "%)");
  }

  void collect(int at, const std::vector<Condition>& conditions,
               std::vector<std::pair<float, std::string>>& found) const {
    const TreeNode& node = tree_.nodes[at];
    if (is_empty(at)) return;
    if (node.is_leaf()) {
      std::string text = message(value(at), ", ", size(at), '\n');
      for (const Condition& condition : conditions) text += "  " + condition.text(kMaxRows) + '\n';
      found.emplace_back(node.value, text);
      return;
    }
    for (const bool is_high : {false, true}) {
      std::vector<Condition> narrower = conditions;
      const auto known = std::ranges::find(narrower, node.rule.feature, &Condition::feature);
      (known == narrower.end() ? narrower.emplace_back(sum_, schema_, node.rule.feature) : *known)
          .narrow(tree_, node, is_high);
      collect(node.low + (is_high ? 1 : 0), narrower, found);
    }
  }

  const TreeSum& sum_;
  const Schema& schema_;
  RuleOptions options_;
  const Tree& tree_;
};

}  // namespace trees

/// A rule for each leaf, the highest value first, with one line for each feature that it tests.
inline std::string rules(const TreeSum& sum, const Schema& schema,
                         const RuleOptions& options = {}) {
  return trees::TreeWriter(sum, schema, options).rules();
}

inline std::string graphviz(const TreeSum& sum, const Schema& schema,
                            const RuleOptions& options = {}) {
  return trees::TreeWriter(sum, schema, options).graphviz();
}

}  // namespace baleen
