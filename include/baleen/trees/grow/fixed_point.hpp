#pragma once

// Trees add rows up as integers, so no result depends on the order of the additions: on the
// threads, or on which child's histogram was subtracted from its parent's.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "baleen/core/aligned.hpp"
#include "baleen/core/cluster.hpp"
#include "baleen/core/rows.hpp"
#include "baleen/cpu/learners/kernels.hpp"

namespace baleen::trees {

using cpu::Sums;

inline Sums operator+(const Sums& a, const Sums& b) { return {a.value + b.value, a.mass + b.mass}; }
inline Sums operator-(const Sums& a, const Sums& b) { return {a.value - b.value, a.mass - b.mass}; }
inline Sums& operator+=(Sums& a, const Sums& b) { return a = a + b; }

/// What one row adds to a leaf, which then predicts total value over total weight.
struct Share {
  double value;
  double weight;
};

/// Each row's Share on a grid that is as fine as the totals allow. It is fitted to the totals, not
/// to the largest row, so a whale does not round the others away.
class FixedPoint {
 public:
  explicit FixedPoint(const Cluster& cluster = kAlone) : cluster_(&cluster) {}

  /// Its ranks share one grid.
  const Cluster& cluster() const { return *cluster_; }

  /// Reads share_of(row) twice for each row below `count`.
  template <class ShareOf>
  void set(std::size_t count, ThreadPool& pool, const ShareOf& share_of) {
    of_rows_.resize(count);
    sizes_.resize(count / kBlock + 1);
    pool.run_blocks(count, kBlock, [&](std::size_t first, std::size_t end, int /*thread*/) {
      Share size{};
      for (std::size_t row = first; row < end; ++row) {
        const Share share = share_of(row);
        size = {size.value + std::abs(share.value), size.weight + share.weight};
      }
      sizes_[first / kBlock] = size;
    });
    fit_grid(count);
    pool.run_blocks(count, kBlock, [&](std::size_t first, std::size_t end, int /*thread*/) {
      const double value_steps = 1 / grid_.value_step, weight_steps = 1 / grid_.weight_step;
      const int row_bits = grid_.row_bits;
      Sums* sums = of_rows_.data();
      for (std::size_t row = first; row < end; ++row) {
        const Share share = share_of(row);
        const std::int64_t weight = std::max<std::int64_t>(1, rounded(share.weight * weight_steps));
        sums[row] = {rounded(share.value * value_steps), weight << row_bits | 1};
      }
    });
  }

  const cpu::Grid& grid() const { return grid_; }
  const Sums* of_rows() const { return of_rows_.data(); }

  Sums total(std::span<const Row> rows) const {
    Sums sums{};
    for (const Row row : rows) sums += of_rows_[row];
    add_up({&sums, 1});
    return sums;
  }

  /// Over the ranks.
  void add_up(std::span<Sums> sums) const {
    static_assert(sizeof(Sums) == 2 * sizeof(std::int64_t));
    cluster_->add_up(std::span(reinterpret_cast<std::int64_t*>(sums.data()), 2 * sums.size()));
  }

  std::int32_t rows(const Sums& sums) const {
    return static_cast<std::int32_t>(sums.mass & ((std::int64_t{1} << grid_.row_bits) - 1));
  }
  double value(const Sums& sums) const {
    return static_cast<double>(sums.value) * grid_.value_step;
  }
  double weight(const Sums& sums) const {
    return static_cast<double>(sums.mass >> grid_.row_bits) * grid_.weight_step;
  }

 private:
  static constexpr std::size_t kBlock = 8192;

  /// std::llrint is a call; this vectorises.
  static std::int64_t rounded(double x) {
    constexpr double kBias = 0x1.8p52;
    return std::bit_cast<std::int64_t>(x + kBias) - std::bit_cast<std::int64_t>(kBias);
  }

  /// Steps are powers of two, so whole counts and weights stay exact.
  void fit_grid(std::size_t count) {
    Share size{};
    for (const Share& part : sizes_) size = {size.value + part.value, size.weight + part.weight};
    size = {cluster_->sum(size.value), cluster_->sum(size.weight)};
    require(std::isfinite(size.value) && std::isfinite(size.weight),
            "the trees cannot be fitted: a gradient or weight is not finite");
    const auto step = [](double total, int bits) {
      return std::ldexp(1.0, std::ilogb(std::max(total, 1e-200)) + 2 - bits);
    };
    const auto row_bits = std::bit_width(cluster_->count(count));
    grid_ = {step(size.value, cpu::Grid::kSumBits),
             step(size.weight, std::min(cpu::Grid::kSumBits, 62 - row_bits)), row_bits};
  }

  const Cluster* cluster_;
  cpu::Grid grid_{};
  AlignedVector<Sums> of_rows_;
  std::vector<Share> sizes_;
};

}  // namespace baleen::trees
