#pragma once

// Cost-complexity pruning as rpart does it. A split's complexity is the price of a leaf at which it
// stops paying: it lives in every tree pruned at a lower price.

#include <algorithm>
#include <span>
#include <vector>

#include "baleen/trees/tree.hpp"

namespace baleen::trees {

/// The complexity of each node, given its risk as a leaf. No split counts for less than `price`,
/// which is also what a leaf gets. Weak children collapse first, so a weak split can live through
/// strong ones.
inline std::vector<double> complexities(const Tree& tree, std::span<const double> risks,
                                        double price) {
  struct Subtree {
    double risk;
    int splits;
  };
  std::vector<double> result(tree.size(), price);
  std::vector<Subtree> kept(tree.size());
  for (int at = tree.size() - 1; at >= 0; --at) {
    kept[at] = {risks[at], 0};
    if (tree.nodes[at].is_leaf()) continue;
    const int low = tree.nodes[at].low;
    const auto whole = [&] {
      return Subtree{kept[low].risk + kept[low + 1].risk,
                     kept[low].splits + kept[low + 1].splits + 1};
    };
    const auto worth = [&] { return (risks[at] - whole().risk) / whole().splits; };
    const int weaker = result[low] < result[low + 1] ? low : low + 1;
    for (const int child : {weaker, 2 * low + 1 - weaker}) {
      if (worth() <= result[child]) break;
      kept[child] = {risks[child], 0};
    }
    if (worth() <= price) continue;
    result[at] = worth();
    kept[at] = whole();
  }
  for (int at = 0; at < tree.size(); ++at) {
    const int low = tree.nodes[at].low;
    for (int child = low; low > 0 && child <= low + 1; ++child)
      result[child] = std::min(result[child], result[at]);
  }
  return result;
}

}  // namespace baleen::trees
