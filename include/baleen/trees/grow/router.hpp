#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "baleen/trees/grow/bins.hpp"
#include "baleen/trees/grow/fixed_point.hpp"

namespace baleen::trees {

/// A rule in terms of codes.
struct Split {
  int feature = -1;
  double gain = 0;
  /// Of two splits that gain the same, the lower rank wins.
  int rank = 0;
  /// For a number, the codes on either side of the cut.
  int last_low = 0;
  int first_high = 0;
  bool missing_is_high = false;
  /// For a category, rising. Only the exact finder lists the low side.
  std::vector<std::int32_t> high_codes{};
  std::vector<std::int32_t> low_codes{};
  Sums low{};

  bool exists() const { return feature >= 0; }
  bool beats(const Split& other) const {
    return gain > other.gain || (gain == other.gain && rank < other.rank);
  }
};

/// Divides rows between the sides of a split. Each side keeps its order, so rows are always read
/// front to back.
class Router {
 public:
  Router(const Bins& bins, ThreadPool& pool)
      : bins_(bins),
        pool_(pool),
        lows_(bins.rows),
        highs_(bins.rows),
        counts_(pool.threads() + 1) {}

  /// Calls work(is_high), where is_high(code) tells a code's side.
  template <class Work>
  auto with_sides(const Split& split, const Work& work) {
    const BinnedFeature& feature = bins_.features[split.feature];
    if (!feature.is_category) {
      // Taking 1 from the missing code wraps it round to the top.
      const unsigned shift = split.missing_is_high ? 1 : 0;
      const unsigned cut = feature.cut(split.last_low, split.first_high) - shift;
      return work([=](unsigned code) -> unsigned { return code - shift > cut; });
    }
    sides_.resize(std::max<std::size_t>(sides_.size(), feature.codes));
    for (const std::int32_t code : split.high_codes) sides_[code] = 1;
    const auto result =
        work([sides = sides_.data()](unsigned code) -> unsigned { return sides[code]; });
    for (const std::int32_t code : split.high_codes) sides_[code] = 0;
    return result;
  }

  /// Moves the rows of the low side to the front, and returns how many they are.
  std::size_t route(const Split& split, std::span<Row> rows) {
    const BinnedFeature& feature = bins_.features[split.feature];
    return with_sides(split, [&](const auto& is_high) {
      const auto by = [&](const auto* codes) {
        return partition(rows, [=](Row row) { return is_high(codes[row]); });
      };
      return feature.is_narrow() ? by(feature.bytes.data()) : by(feature.wide.data());
    });
  }

  template <class IsHigh>
  std::size_t partition(std::span<Row> rows, const IsHigh& is_high) {
    constexpr std::size_t kRowsForAThread = 4096;
    const auto parts =
        static_cast<int>(std::min<std::size_t>(pool_.threads(), rows.size() / kRowsForAThread));
    if (parts <= 1) {
      const std::size_t low = deal(rows, is_high, rows.data(), highs_.data());
      std::copy_n(highs_.data(), rows.size() - low, rows.data() + low);
      return low;
    }
    const auto start = [&](int part) { return rows.size() * part / parts; };
    pool_.run(parts, [&](int part, int /*thread*/) {
      const std::size_t first = start(part);
      counts_[part + 1] = deal(rows.subspan(first, start(part + 1) - first), is_high, &lows_[first],
                               &highs_[first]);
    });
    for (int part = 0; part < parts; ++part) counts_[part + 1] += counts_[part];
    pool_.run(parts, [&](int part, int /*thread*/) {
      const std::size_t first = start(part), low = counts_[part + 1] - counts_[part];
      std::copy_n(&lows_[first], low, rows.data() + counts_[part]);
      std::copy_n(&highs_[first], start(part + 1) - first - low,
                  rows.data() + counts_[parts] + first - counts_[part]);
    });
    return counts_[parts];
  }

 private:
  /// Writes each row to both sides and keeps one, because a branch here is a coin toss.
  template <class IsHigh>
  static std::size_t deal(std::span<const Row> rows, const IsHigh is_high, Row* lows, Row* highs) {
    std::size_t high = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const Row row = rows[i];
      const std::size_t side = is_high(row);
      lows[i - high] = row;
      highs[high] = row;
      high += side;
    }
    return rows.size() - high;
  }

  const Bins& bins_;
  ThreadPool& pool_;
  Rows lows_;
  Rows highs_;
  /// How many rows went low before each part.
  std::vector<std::size_t> counts_;
  std::vector<std::uint8_t> sides_;
};

}  // namespace baleen::trees
