#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "baleen/core/error.hpp"
#include "baleen/core/rows.hpp"

namespace baleen {

inline constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

using NumberBuffer = std::array<char, 32>;

/// The shortest text that reads back as `value`; empty if it is missing.
inline std::string_view number_text(double value, NumberBuffer& text) {
  if (std::isnan(value)) return {};
  const bool is_whole = std::abs(value) < 1e18 && value == std::floor(value);
  char* const end = text.data() + text.size();
  return {text.data(), is_whole
                           ? std::to_chars(text.data(), end, static_cast<std::int64_t>(value)).ptr
                           : std::to_chars(text.data(), end, value).ptr};
}

inline std::string number_text(double value) {
  NumberBuffer text;
  return std::string(number_text(value, text));
}

/// A number as the level that it names.
inline std::string_view level_text(const std::string& column, double value, NumberBuffer& text) {
  constexpr double kLargestExact = 0x1p53;
  require(!(std::abs(value) >= kLargestExact), "column '", column, "' holds ", value,
          ", which is too long to name a category exactly; give the column as text");
  return number_text(value, text);
}

/// The number that all of `text` spells, if any.
inline std::optional<double> parse_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return {};
  return value;
}

/// Numbers, where NaN is missing, or categories, where the empty text is missing.
class Column {
 public:
  static Column of_numbers(std::string name, std::vector<double> values = {}) {
    Column column(std::move(name), true);
    column.numbers_ = std::move(values);
    return column;
  }

  static Column of_categories(std::string name) { return {std::move(name), false}; }

  const std::string& name() const { return name_; }
  bool is_numeric() const { return is_numeric_; }
  std::size_t size() const { return is_numeric_ ? numbers_.size() : codes_.size(); }

  /// The values; for a column of text, an error that shows one.
  std::span<const double> numbers() const {
    if (is_numeric_) return numbers_;
    for (std::size_t row = 0; row < size(); ++row) {
      const std::string& value = levels_[codes_[row]];
      require(value.empty() || parse_number(value), "column '", name_,
              "' must hold numbers, but row ", row + 1, " has '", value, "'");
    }
    fail("column '", name_, "' must hold numbers, but it was given as categories");
  }

  /// Each row's place in `levels`, which are in order of first appearance.
  std::span<const std::int32_t> codes() const { return codes_; }
  const std::vector<std::string>& levels() const { return levels_; }

  std::string text(std::size_t row) const {
    return is_numeric_ ? number_text(numbers_[row]) : levels_[codes_[row]];
  }

  void append(double value) {
    if (is_numeric_) return numbers_.push_back(value);
    NumberBuffer text;
    append(level_text(name_, value, text));
  }

  void append(std::string_view level) {
    require(!is_numeric_, "column '", name_, "' holds numbers, not text such as '", level, "'");
    codes_.push_back(code_of(level, hash_of(level)));
  }

  /// Appends all the rows of a column of the same kind.
  void append(const Column& more) {
    require(is_numeric_ == more.is_numeric_, "column '", name_,
            "' cannot hold both numbers and text");
    numbers_.insert(numbers_.end(), more.numbers_.begin(), more.numbers_.end());
    // With millions of levels each look-up misses the cache twice, so those ahead are fetched
    // early.
    constexpr std::size_t kAhead = 8;
    std::vector<std::uint32_t> hashes(more.levels_.size() + 2 * kAhead);
    std::ranges::transform(more.levels_, hashes.begin(), hash_of);
    std::vector<std::int32_t> new_codes(more.levels_.size());
    for (std::size_t i = 0; i < new_codes.size(); ++i) {
      new_codes[i] = code_of(more.levels_[i], hashes[i]);
      __builtin_prefetch(&slots_[hashes[i + 2 * kAhead] & (slots_.size() - 1)]);
      __builtin_prefetch(
          &levels_[std::max(0, slots_[hashes[i + kAhead] & (slots_.size() - 1)].code)]);
    }
    for (const std::int32_t code : more.codes_) codes_.push_back(new_codes[code]);
  }

  /// A level's place in `levels`, or -1.
  std::int32_t find(std::string_view level) const {
    if (slots_.empty()) return -1;
    return slots_[find_slot(hash_of(level),
                            [&](std::int32_t code) { return levels_[code] == level; })]
        .code;
  }

  void reserve(std::size_t rows) { is_numeric_ ? numbers_.reserve(rows) : codes_.reserve(rows); }

  /// These rows, in this order; kNoRow gives a missing value.
  Column take(std::span<const Row> rows) const {
    Column part(name_, is_numeric_);
    part.reserve(rows.size());
    std::vector<std::int32_t> new_codes(levels_.size(), -1);
    for (const Row row : rows) {
      if (row == kNoRow || is_numeric_) {
        part.append(row == kNoRow ? kMissing : numbers_[row]);
        continue;
      }
      std::int32_t& code = new_codes[codes_[row]];
      code < 0 ? part.append(levels_[codes_[row]]) : part.codes_.push_back(code);
      code = part.codes_.back();
    }
    return part;
  }

  /// The same values as categories: each distinct number is a level.
  Column as_categories() const {
    if (!is_numeric_) return *this;
    Column column = of_categories(name_);
    for (const double value : numbers_) column.append(value);
    return column;
  }

 private:
  Column(std::string name, bool is_numeric) : name_(std::move(name)), is_numeric_(is_numeric) {}

  /// Levels are found by open addressing. An id column has millions, and a map's node and second
  /// copy for each would cost more than all the features.
  struct Slot {
    std::uint32_t hash = 0;
    std::int32_t code = -1;
  };

  static std::uint32_t hash_of(std::string_view level) {
    return static_cast<std::uint32_t>(std::hash<std::string_view>()(level));
  }

  /// The slot whose code satisfies `matches`, or else the empty one where it belongs.
  template <class Matches>
  std::size_t find_slot(std::uint32_t hash, const Matches& matches) const {
    for (std::size_t at = hash;; ++at) {
      const Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.code < 0 || (slot.hash == hash && matches(slot.code)))
        return at & (slots_.size() - 1);
    }
  }

  /// Adds the level if it is new.
  std::int32_t code_of(std::string_view level, std::uint32_t hash) {
    if (2 * levels_.size() >= slots_.size()) grow_slots();
    Slot& slot = slots_[find_slot(hash, [&](std::int32_t code) { return levels_[code] == level; })];
    if (slot.code < 0) {
      slot = {hash, static_cast<std::int32_t>(levels_.size())};
      levels_.emplace_back(level);
    }
    return slot.code;
  }

  void grow_slots() {
    const std::vector<Slot> old =
        std::exchange(slots_, std::vector<Slot>(slots_.empty() ? 16 : 2 * slots_.size()));
    for (const Slot& slot : old) {
      if (slot.code >= 0)
        slots_[find_slot(slot.hash, [](std::int32_t /*code*/) { return false; })] = slot;
    }
  }

  std::string name_;
  bool is_numeric_;
  std::vector<double> numbers_;
  std::vector<std::int32_t> codes_;
  std::vector<std::string> levels_;
  std::vector<Slot> slots_;
};

}  // namespace baleen
