#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "baleen/core/radix_sort.hpp"
#include "baleen/trees/grow/bins.hpp"
#include "baleen/trees/grow/fixed_point.hpp"

namespace baleen::trees {

/// The rows of a node, summed by their code for one feature. Some groups may be empty.
struct Groups {
  const Sums* sums = nullptr;
  /// Rising, except where a category's levels have been put in order.
  const std::int32_t* codes = nullptr;
  int count = 0;

  Groups part(int first, int end) const { return {sums + first, codes + first, end - first}; }
  Sums missing() const { return count > 0 && codes[0] == 0 ? sums[0] : Sums{}; }
  Groups present() const { return part(count > 0 && codes[0] == 0 ? 1 : 0, count); }

  Sums total() const {
    Sums result{};
    for (int i = 0; i < count; ++i) result += sums[i];
    return result;
  }
};

/// Groups rows by a feature of any number of codes, in time that follows the rows.
class Grouper {
 public:
  /// A row adds sums_of(row). Each code that occurs gets a group, until the next call.
  template <class SumsOf>
  Groups operator()(const BinnedFeature& feature, std::span<const Row> rows,
                    const SumsOf& sums_of) {
    const std::size_t most = std::min<std::size_t>(feature.codes, rows.size()) + 1;
    if (sums_.size() < most) sums_.resize(most), codes_.resize(most);
    const bool is_dense = std::cmp_less_equal(feature.codes, 2 * rows.size());
    const int count = is_dense ? count_up(feature, rows, sums_of) : sort(feature, rows, sums_of);
    return {sums_.data(), codes_.data(), count};
  }

 private:
  template <class SumsOf>
  int count_up(const BinnedFeature& feature, std::span<const Row> rows, const SumsOf& sums_of) {
    histogram_.assign(feature.codes, {});
    occurs_.assign(feature.codes, 0);
    for (const Row row : rows) {
      histogram_[feature.wide[row]] += sums_of(row);
      occurs_[feature.wide[row]] = 1;
    }
    int count = 0;
    for (int code = 0; code < feature.codes; ++code) {
      sums_[count] = histogram_[code];
      codes_[count] = code;
      count += occurs_[code];
    }
    return count;
  }

  template <class SumsOf>
  int sort(const BinnedFeature& feature, std::span<const Row> rows, const SumsOf& sums_of) {
    coded_.resize(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) coded_[i] = {feature.wide[rows[i]], rows[i]};
    radix_sort(coded_, scratch_, [](const Coded& each) -> std::uint64_t { return each.code; });
    int last = -1;
    for (const Coded& each : coded_) {
      if (last < 0 || codes_[last] != each.code) codes_[++last] = each.code, sums_[last] = {};
      sums_[last] += sums_of(each.row);
    }
    return last + 1;
  }

  struct Coded {
    std::int32_t code;
    Row row;
  };

  std::vector<Sums> sums_;
  std::vector<std::int32_t> codes_;
  AlignedVector<Sums> histogram_;
  std::vector<std::uint8_t> occurs_;
  std::vector<Coded> coded_;
  std::vector<Coded> scratch_;
};

}  // namespace baleen::trees
