#pragma once

// Surrogate splits as rpart finds them (Therneau and Atkinson 1997): for another feature, the rule
// that sends most of the weight the same way as a node's own.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "baleen/trees/grow/finder.hpp"
#include "baleen/trees/grow/groups.hpp"

namespace baleen::trees {

enum class Side : std::uint8_t { kLow, kHigh, kUnknown };

/// The side of a code under a split whose low codes are listed.
inline Side side_of(const Split& split, const BinnedFeature& feature, std::int32_t code) {
  if (code == 0) return Side::kUnknown;
  if (!feature.is_category) {
    // A surrogate also places rows whose value lies between those that it was found on.
    const double threshold = feature.threshold(split.last_low, split.first_high);
    return feature.marks[code - 1] >= threshold ? Side::kHigh : Side::kLow;
  }
  if (std::ranges::binary_search(split.high_codes, code)) return Side::kHigh;
  return std::ranges::binary_search(split.low_codes, code) ? Side::kLow : Side::kUnknown;
}

struct Mimic {
  Split split{};
  bool is_reversed = false;
  /// The weight that it sends the right way.
  std::int64_t agreeing = 0;
};

/// Each group's value is the weight that went high, and its mass is the weight that went low. Both
/// carry their count of rows as a mass does, and a row that went neither way counts in neither.
class MimicSearch {
 public:
  MimicSearch(const Groups& groups, const FixedPoint& sums) : groups_(groups), sums_(sums) {}

  Mimic of_number() const {
    const Sums total = groups_.total();
    Mimic best{.agreeing = std::max(weight(total.value), weight(total.mass))};
    bool is_found = false;
    Sums below{};
    for (int i = 0; i + 1 < groups_.count; ++i) {
      below += groups_.sums[i];
      const Sums above = total - below;
      if (rows(below.value + below.mass) < kFewestRows) continue;
      if (rows(above.value + above.mass) < kFewestRows) break;
      for (const bool is_reversed : {true, false}) {
        const std::int64_t agreeing =
            weight(is_reversed ? below.value + above.mass : below.mass + above.value);
        if (agreeing <= best.agreeing) continue;
        best = {{.last_low = groups_.codes[i], .first_high = groups_.codes[i + 1]},
                is_reversed,
                agreeing};
        is_found = true;
      }
    }
    return is_found ? best : Mimic{};
  }

  Mimic of_category() const {
    const Sums total = groups_.total();
    const bool high_is_usual = weight(total.value) > weight(total.mass);
    Mimic best;
    int right = 0, wrong = 0;
    for (int i = 0; i < groups_.count; ++i) {
      const std::int64_t high = groups_.sums[i].value, low = groups_.sums[i].mass;
      if (high + low == 0) continue;
      const bool goes_high = weight(high) == weight(low) ? high_is_usual : high > low;
      (goes_high ? best.split.high_codes : best.split.low_codes).push_back(groups_.codes[i]);
      best.agreeing += weight(goes_high ? high : low);
      right += rows(goes_high ? high : low);
      wrong += rows(goes_high ? low : high);
    }
    // For a category rpart counts these, not the sides, so it even drops a perfect copy.
    return std::min(right, wrong) < kFewestRows ? Mimic{} : best;
  }

 private:
  /// On each side.
  static constexpr int kFewestRows = 2;

  std::int64_t weight(std::int64_t mass) const { return mass >> sums_.grid().row_bits; }
  int rows(std::int64_t mass) const { return sums_.rows({0, mass}); }

  Groups groups_;
  const FixedPoint& sums_;
};

}  // namespace baleen::trees
