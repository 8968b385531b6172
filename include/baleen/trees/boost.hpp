#pragma once

// Gradient boosting on histograms, by Newton steps (Friedman 2001; Chen and Guestrin 2016).

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "baleen/data/learn.hpp"
#include "baleen/math/noise.hpp"
#include "baleen/trees/grow/grower.hpp"
#include "baleen/trees/grow/histogram_finder.hpp"
#include "baleen/trees/objective.hpp"
#include "baleen/trees/tree_arrays.hpp"
#include "baleen/trees/tree_model.hpp"

namespace baleen {

enum class TreeShape {
  /// Every leaf splits, down to `depth`.
  kDepthWise,
  /// The leaf that gains most splits next, until there are `leaves`, within `depth`.
  kLeafWise,
  /// All leaves of a level split by one rule. These trees score fastest.
  kOblivious,
};

struct BoostOptions {
  Loss loss = Loss::kTweedie;
  /// Tweedie's, between 1 and 2.
  double power = 1.5;
  /// The quantile's.
  double level = 0.5;
  /// Takes the place of `loss` if it has a slope.
  CustomLoss custom{};

  /// For each output.
  int trees = 200;
  double rate = 0.1;
  /// With validation rows, this many rounds without a better loss end the fit, and the best stays.
  int patience = 30;
  TreeShape shape = TreeShape::kOblivious;
  int depth = 6;
  int leaves = 31;
  int leaf_rows = 20;
  /// Shrinks a leaf as would this much more curvature; an average row has about 1.
  double l2 = 10;
  /// The shares that each tree draws.
  double row_share = 1;
  double feature_share = 1;
  int bins = trees::kMostBins;
  /// A category with more levels is split by its target statistics, and not into any two sets.
  int native_levels = 8;
  /// Numbers with which the prediction may only rise, or only fall.
  std::vector<std::string> increasing{};
  std::vector<std::string> decreasing{};

  void check() const {
    trees::require_trees(trees);
    // Each leaf that may still split holds a histogram.
    trees::require_depth(depth, shape == TreeShape::kOblivious ? 10 : kDeepestTree);
    require(leaves >= 2 && leaves <= 1024, "leaves must be from 2 to 1024, not ", leaves);
    require(power > 1 && power < 2, "the Tweedie power must lie between 1 and 2, not ", power);
    require(level > 0 && level < 1, "a quantile's level must lie between 0 and 1, not ", level);
    for (const double share : {rate, row_share, feature_share})
      require(share > 0 && share <= 1,
              "rate, row_share and feature_share must be above 0 and at most 1, not ", share);
    require(leaf_rows >= 1 && patience >= 1, "leaf_rows and patience must be at least 1");
    require(l2 >= 0 && std::isfinite(l2), "l2 must be at least 0, not ", l2);
    require(custom.slope || loss != Loss::kQuantile || (increasing.empty() && decreasing.empty()),
            "the quantile loss takes no monotone constraints");
  }
};

namespace trees {

class Boosting {
 public:
  Boosting(const Sample& sample, const BoostOptions& options)
      : sample_(sample),
        options_(options),
        rows_(joined(sample.rows, sample.validation)),
        objective_(sample, rows_, options.loss,
                   options.loss == Loss::kQuantile ? options.level : options.power, options.custom),
        growth_(growth()),
        bins_(Bins::by_quantiles(sample, rows_, {options.bins, options.native_levels})),
        sums_(sample.cluster()),
        finder_(bins_, sums_, growth_, sample.pool) {}

  TreeModel run() && {
    TreeSum sum = std::move(objective_.form);
    sum.numbers = static_cast<int>(sample_.schema.numbers.size());
    sum.id_counts = sample_.schema.id_counts();
    sum.level_values = bins_.level_values;
    const Checkpoint::Fit checkpoint(sample_.checkpoint);
    bool has_ended = false;
    std::vector<double> losses;
    TreeArrays saved;
    if (!checkpoint.saved().empty())
      from_bytes(checkpoint.saved(), has_ended, losses, saved.layout, saved.thresholds,
                 saved.values);
    sum.trees = TreeReader(std::move(saved), sum).read_all();
    const auto offer = [&](bool is_last) {
      checkpoint.offer(is_last, [&] {
        TreeArrays arrays;
        for (const Tree& tree : sum.trees) arrays.write(tree);
        return to_bytes(is_last, losses, arrays.layout, arrays.thresholds, arrays.values);
      });
    };
    if (!has_ended) {
      losses.clear();
      add_rounds(sum, losses, [&] { offer(false); });
      offer(true);
    }
    return TreeModel(std::move(sum), {.validation_losses = std::move(losses)});
  }

 private:
  /// Goes on from the trees that `sum` has, and leaves those up to the best round.
  template <class AfterRound>
  void add_rounds(TreeSum& sum, std::vector<double>& losses, const AfterRound& after_round) {
    const bool stops = sample_.cluster().any(!sample_.validation.empty());
    double best_loss = stops ? objective_.validation_loss() : 0;
    int best = 0;
    std::size_t next = 0;
    for (int round = 1; round <= options_.trees && round - best <= options_.patience; ++round) {
      sample_.progress((round - 1.0) / options_.trees);
      for (int output = 0; output < sum.outputs(); ++output, ++next) {
        std::ranges::iota(rows_, Row{0});
        next < sum.trees.size() ? replay(sum.trees[next], 0, output, rows_)
                                : sum.trees.push_back(add_tree(output, Random(sample_.seed, next)));
      }
      if (stops) losses.push_back(objective_.validation_loss());
      after_round();
      if (stops && !(losses.back() < best_loss)) continue;
      best = round;
      best_loss = stops ? losses.back() : 0;
    }
    sum.trees.resize(best * sum.outputs());
  }

  /// Moves the scores as growing the tree did.
  void replay(const Tree& tree, int at, int output, std::span<Row> rows) {
    const TreeNode& node = tree.nodes[at];
    if (node.is_leaf()) return objective_.add(output, rows, node.value);
    const BinnedFeature& feature = bins_.features[node.rule.feature];
    std::vector<std::uint8_t> is_high(feature.codes);
    for (int code = 0; code < feature.codes; ++code)
      is_high[code] =
          tree.child(at, [&](int /*feature*/) { return feature.value_of_code(code); }) - node.low;
    const std::size_t low =
        finder_.router.partition(rows, [&](Row row) { return is_high[feature.code_of(row)]; });
    replay(tree, node.low, output, rows.first(low));
    replay(tree, node.low + 1, output, rows.subspan(low));
  }

  static Rows joined(std::span<const Row> first, std::span<const Row> second) {
    Rows rows(first.begin(), first.end());
    rows.append_range(second);
    return rows;
  }

  Growth growth() const {
    Growth result = Growth::by<math::criterion::SquaredError>();
    result.depth = options_.depth;
    result.leaves = options_.shape == TreeShape::kLeafWise ? options_.leaves : 0;
    result.leaf_rows = options_.leaf_rows;
    result.l2 = options_.l2;
    // On a log scale, Newton's step for a whale can overshoot by orders of magnitude.
    constexpr double kLongestLogStep = 2;
    if (objective_.form.link != Link::kIdentity)
      result.lowest = -(result.highest = kLongestLogStep);
    constrain(options_.increasing, 1, result);
    constrain(options_.decreasing, -1, result);
    return result;
  }

  void constrain(const std::vector<std::string>& names, int direction, Growth& result) const {
    const Schema& schema = sample_.schema;
    for (const std::string& name : names) {
      if (std::ranges::contains(schema.unused, name)) continue;
      const int feature = schema.find(name);
      require(feature >= 0 && !schema.is_category(feature),
              "a monotone constraint needs a feature of numbers, which '", name, "' is not");
      result.directions.resize(schema.size());
      require(result.directions[feature] != -direction, "'", name,
              "' cannot be both increasing and decreasing");
      result.directions[feature] = direction;
      // The summaries of a series would let a day act through them, unconstrained.
      for (const DailySeries& series : schema.series) {
        require(!std::ranges::contains(series.days, name),
                "a monotone constraint cannot hold for '", name, "', which is a day of a series");
      }
    }
  }

  void draw_features(Random& random) {
    Rows deck = all_rows(bins_.size());
    random.shuffle(deck);
    deck.resize(static_cast<std::size_t>(std::ceil(options_.feature_share * bins_.size())));
    std::vector<bool> is_used(bins_.size());
    for (const Row feature : deck) is_used[feature] = true;
    finder_.use(is_used);
  }

  /// Puts first the rows that the tree learns from, and returns how many they are.
  std::size_t draw_rows(int output, Random& random) {
    const std::size_t own = sample_.rows.size();
    if (options_.row_share == 1 && output == 0) return own;
    const auto key = static_cast<std::uint32_t>(random.bits());
    const auto limit = static_cast<std::uint64_t>(options_.row_share * 0x1p32);
    return finder_.router.partition(std::span(rows_).first(own), [&](Row row) {
      return static_cast<unsigned>(math::mix(key, row) >= limit) |
             static_cast<unsigned>(!objective_.learns_from(output, row));
    });
  }

  Tree add_tree(int output, Random random) {
    objective_.write_slopes(output, sums_);
    if (options_.feature_share < 1) draw_features(random);
    const std::size_t drawn = draw_rows(output, random);
    if (!sample_.cluster().any(drawn > 0)) return {{TreeNode{}}};
    Grower grower(finder_, std::span(rows_).first(drawn), std::span(rows_).subspan(drawn));
    Grown grown = options_.shape == TreeShape::kOblivious
                      ? std::move(grower).grow_oblivious(finder_)
                      : std::move(grower).grow();
    std::vector<TreeNode>& nodes = grown.tree.nodes;
    if (objective_.is_quantile()) {
      sample_.cluster().run(sample_.pool, grown.tree.size(), [&](int at, int /*thread*/) {
        if (!nodes[at].is_leaf()) return;
        nodes[at].value = nodes[at].rows < options_.leaf_rows
                              ? 0
                              : static_cast<float>(objective_.residual_quantile(grown.rows[at]));
      });
    }
    for (TreeNode& node : nodes) node.value *= static_cast<float>(options_.rate);
    move_scores(output, grown);
    return std::move(grown.tree);
  }

  /// Each thread takes a range of the rows, so that no two write to one cache line.
  void move_scores(int output, const Grown& grown) {
    const std::size_t block =
        std::max<std::size_t>(1 << 15, rows_.size() / sample_.pool.threads() + 1);
    sample_.pool.run_blocks(
        rows_.size(), block, [&](std::size_t first, std::size_t end, int /*thread*/) {
          for (int at = 0; at < grown.tree.size(); ++at) {
            if (!grown.tree.nodes[at].is_leaf()) continue;
            for (const std::span<const Row> rows : {grown.rows[at], grown.passengers[at]}) {
              objective_.add(
                  output,
                  {std::ranges::lower_bound(rows, first), std::ranges::lower_bound(rows, end)},
                  grown.tree.nodes[at].value);
            }
          }
        });
  }

  const Sample& sample_;
  const BoostOptions& options_;
  /// The table's rows until they are binned, and then the rows of the bins.
  Rows rows_;
  Objective objective_;
  Growth growth_;
  Bins bins_;
  FixedPoint sums_;
  HistogramFinder finder_;
};

}  // namespace trees

/// The model gives the expected label, or its quantile, or under Loss::kLogistic the chance that it
/// is above 0.
inline TreeModel learn(const Sample& sample, const BoostOptions& options) {
  options.check();
  return trees::Boosting(sample, options).run();
}

}  // namespace baleen
