#pragma once

// The kernels of trees and classic learners as a table of functions, one for each instruction set.
// It stands apart from the tensors' table, so that a program compiles only the half that it uses.

#include <cstddef>
#include <cstdint>

#include "baleen/math/criteria.hpp"
#include "baleen/math/objectives.hpp"

namespace baleen::cpu {

/// Totals over rows, in fixed point so that their order does not matter. `mass` holds the weight
/// above the count of rows, which lets one 128-bit addition update all three.
struct alignas(16) Sums {
  std::int64_t value;
  std::int64_t mass;
};

/// What one step of a Sums is worth. Both totals stay below 2^kSumBits.
struct Grid {
  static constexpr int kSumBits = 50;

  double value_step;
  double weight_step;
  int row_bits;
};

/// Histograms of bytes lie this far apart. At 256 their commonest bins would share one cache set.
inline constexpr int kHistogramStride = 260;

/// Adds each row's Sums to one bin of each listed column's histogram.
struct FillJob {
  /// Row after row, `stride` apart.
  const std::uint8_t* codes;
  std::size_t stride;
  const int* columns;
  int column_count;
  const std::uint32_t* rows;
  std::size_t row_count;
  const Sums* of_rows;
  Sums* histograms;
};

struct CutRules {
  Grid grid;
  /// Added to the weight of each side.
  double l2;
  std::int64_t fewest_rows;
  /// Bounds on a prediction.
  double lowest;
  double highest;
  /// 1 or -1 if the high side's prediction must not be lower, or higher, than the low side's.
  int direction;
};

/// Tries each cut that puts the first groups on the low side, and the rest of `total` on the high.
struct CutJob {
  const Sums* groups;
  int count;

  Sums total;
  /// A cut must gain at least this.
  double floor;
  /// If not null, gains[i] is raised by the gain of the cut after group i, and none is returned.
  double* gains;
};

/// The first of the best cuts.
struct Cut {
  /// The last group on the low side, or -1.
  int last;
  double gain;
};

/// Rows of scores and labels, readable up to a whole kObjectivePadding.
struct ObjectiveJob {
  const float* scores[3];
  const float* labels;
  const float* weights;
  int count;
  float setting;
};

inline constexpr int kObjectivePadding = 16;

/// Up to 254 rising thresholds, also as a search tree of floats: node i has children 2i and 2i + 1.
struct Thresholds {
  const double* exact;
  int count;
  const float* tree;
  int depth;
};

/// The tables that `lookup` reads are padded to a power of two, and to at least this.
inline constexpr int kShortestTable = 32;
/// Rows are scored in blocks of this many, with each input a column of bytes.
inline constexpr int kScoreBlock = 256;

/// Holds for a row if (its byte in `column` & mask) >= least.
struct ByteTest {
  std::uint16_t column;
  std::uint8_t mask;
  std::uint8_t least;
};

/// If its test holds, a row moves from leaf `from` to leaf `to`. In an oblivious tree, `to` is
/// instead a bit of its leaf.
struct LeafMove {
  ByteTest test;
  std::uint8_t from;
  std::uint8_t to;
};

struct BlockTree {
  int moves;
  /// With padding.
  int leaves;
  bool is_oblivious;
};

/// Each tree's moves and leaves follow those of the last.
struct BlockJob {
  const BlockTree* trees;
  int count;
  const LeafMove* moves;
  const float* leaves;
  const std::uint8_t* columns;
  /// Tree i adds to the block of sums numbered i % outputs.
  float* sums;
  int outputs;
};

/// A row moves to node `next`, plus 1 if the test holds. A leaf points at itself, with a mask of 0.
struct WalkNode {
  std::uint32_t next;
  ByteTest test;
};

/// Moves each of `at` down to a leaf. Walk i reads the row whose first column is at offsets[i].
struct WalkJob {
  const WalkNode* nodes;
  const std::uint8_t* columns;
  const std::uint32_t* offsets;
  std::uint32_t* at;
  std::uint32_t* workspace;
  int count;
};

/// A node in one word. The high bits are the start of its threshold's key, or a bit for each id of
/// its set; the low bits are its input and two flags.
struct NodeWord {
  static constexpr int kInputs = 256;
  /// Of the bit that sends a missing value high.
  static constexpr int kMissingShift = 8;
  static constexpr std::int32_t kIsSet = 512;
  static constexpr int kLowBits = 10;
  static constexpr std::int32_t kHigh = -(1 << kLowBits);
  static constexpr std::int32_t kMissing = INT32_MIN;
  static constexpr int kDeepest = 7;
  /// Trees lie side by side in groups of this many. Level after level, each group has the first
  /// word of that level for each of its trees, then the second, and so on.
  static constexpr int kGroup = 16;

  /// From the bits of a float that is not -0, a key that never falls as the float rises.
  template <class Bits>
  static Bits key(const Bits& bits) {
    const Bits size = bits & Bits(INT32_MAX);
    const Bits ordered = math::where(bits < Bits(0), ~size, size) & Bits(kHigh);
    return math::where(size > Bits(0x7f800000), Bits(kMissing), ordered);
  }
};

/// One row through full trees of one depth.
struct RowJob {
  const std::int32_t* words;
  int groups;
  int depth;
  /// Readable up to kInputs.
  const double* inputs;
  int input_count;
  /// Which of them are ids.
  const int* id_inputs;
  int id_count;
  /// For each tree, the leaf counted from the left, or a negative number if a key was too short to
  /// tell.
  std::int32_t* leaves;
};

/// Points lie in tiles of this many, a column for each coordinate.
inline constexpr int kPointTile = 64;

/// The squared distance from each query to each point. After `numbers` coordinates come `nominals`,
/// each of which adds `mismatch` where it differs.
struct DistanceJob {
  const float* tiles;
  int tile_count;
  int numbers;
  int nominals;
  float mismatch;
  const float* const* queries;
  int query_count;
  float* const* distances;
};

/// exp(-gamma |x - z|^2) if the degree is 0, else (gamma x.z + offset)^degree.
struct Similarity {
  float gamma;
  int degree;
  float offset;
};

/// Part of a support vector machine's dual problem. Coefficients carry their class's sign, and a
/// residual is that sign less the decision value. `count` is a multiple of kPointTile.
struct DualJob {
  const double* similarities;
  const double* diagonal;
  const double* lowest;
  const double* highest;
  double* coefficients;
  double* residuals;
  int count;
  double tolerance;
  int most_steps;
};

/// The NumberScales of a few features, side by side.
struct ScaleGroup {
  static constexpr int kFeatures = 8;

  double lowest[kFeatures];
  double highest[kFeatures];
  /// All 0 off the log scale.
  double median_size[kFeatures];
  double mean[kFeatures];
  double deviation[kFeatures];
};

struct LearnerKernels {
  void (*fill)(const FillJob& job);
  /// Moves the bins that are not empty out of a histogram, and returns how many there are. `job`
  /// has filled it, as its column number `which`.
  int (*drain)(const FillJob& job, int which, int bins, Sums* groups, std::int32_t* codes);
  using BestCut = Cut (*)(const CutJob& job, const CutRules& rules);
  BestCut best_cut[math::Criteria::kCount];

  struct Objective {
    /// Both results are weighted.
    void (*slopes)(const ObjectiveJob& job, int output, float* gradients, float* curvatures);
    void (*losses)(const ObjectiveJob& job, float* losses);
  };
  Objective objectives[math::Objectives::kCount];

  /// 0 for a missing value, else 1 + the number of thresholds that it reaches.
  void (*find_bins)(const Thresholds& thresholds, const double* values, int count,
                    std::uint8_t* bins);
  void (*score_block)(const BlockJob& job);
  void (*walk)(const WalkJob& job);
  /// Null where registers are too narrow for it to beat `walk`.
  void (*score_row)(const RowJob& job);

  void (*distances)(const DistanceJob& job);
  /// The first place from `at` on with a value below `limit`, or `count`, a multiple of kPointTile.
  int (*first_below)(const float* values, int at, int count, float limit);
  /// Turns squared distances from a query into similarities, given the squared norms.
  void (*similarities)(Similarity kind, float query_norm, const float* norms, float* values,
                       int count);
  void (*add_scaled)(const float* values, double factor, double* sums, int count);
  /// In place, for rows of so many whole groups. A missing value becomes 0.
  void (*scale_numbers)(const ScaleGroup* scales, int groups, double clip, double* values,
                        int rows);
  /// Returns the number of steps taken.
  int (*optimize_pairs)(const DualJob& job);
};

}  // namespace baleen::cpu
