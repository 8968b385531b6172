#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "baleen/core/error.hpp"
#include "baleen/core/rows.hpp"
#include "baleen/data/level_set.hpp"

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

/// Numbers, where NaN is missing, or categories, where the empty text is missing. Copies share
/// their values until one of them changes.
class Column {
 public:
  static Column of_numbers(std::string name, std::vector<double> values = {}) {
    Column column(std::move(name), true);
    column.cells_->numbers = std::move(values);
    return column;
  }

  static Column of_categories(std::string name) { return {std::move(name), false}; }

  const std::string& name() const { return name_; }
  bool is_numeric() const { return is_numeric_; }
  std::size_t size() const { return is_numeric_ ? cells_->numbers.size() : cells_->codes.size(); }

  /// The values; for a column of text, an error that shows one.
  std::span<const double> numbers() const {
    if (is_numeric_) return cells_->numbers;
    for (std::size_t row = 0; row < size(); ++row) {
      const std::string& value = levels()[cells_->codes[row]];
      require(value.empty() || parse_number(value), "column '", name_,
              "' must hold numbers, but row ", row + 1, " has '", value, "'");
    }
    fail("column '", name_, "' must hold numbers, but it was given as categories");
  }

  /// Each row's place in `levels`, which are in order of first appearance.
  std::span<const std::int32_t> codes() const { return cells_->codes; }
  const std::vector<std::string>& levels() const { return cells_->levels.texts(); }

  std::string text(std::size_t row) const {
    return is_numeric_ ? number_text(cells_->numbers[row]) : levels()[cells_->codes[row]];
  }

  void append(double value) {
    if (is_numeric_) return own().numbers.push_back(value);
    NumberBuffer text;
    append(level_text(name_, value, text));
  }

  void append(std::string_view level) {
    require(!is_numeric_, "column '", name_, "' holds numbers, not text such as '", level, "'");
    Cells& cells = own();
    cells.codes.push_back(cells.levels.add(level));
  }

  /// Appends all the rows of a column of the same kind.
  void append(const Column& more) {
    require(is_numeric_ == more.is_numeric_, "column '", name_,
            "' cannot hold both numbers and text");
    const std::shared_ptr<const Cells> theirs = more.cells_;
    Cells& cells = own();
    cells.numbers.append_range(theirs->numbers);
    const std::vector<std::int32_t> new_codes = cells.levels.add_all(theirs->levels.texts());
    for (const std::int32_t code : theirs->codes) cells.codes.push_back(new_codes[code]);
  }

  /// A level's place in `levels`, or -1.
  std::int32_t find(std::string_view level) const { return cells_->levels.find(level); }

  void reserve(std::size_t rows) {
    is_numeric_ ? own().numbers.reserve(rows) : own().codes.reserve(rows);
  }

  /// These rows, in this order; kNoRow gives a missing value.
  Column take(std::span<const Row> rows) const {
    Column part(name_, is_numeric_);
    part.reserve(rows.size());
    std::vector<std::int32_t> new_codes(levels().size(), -1);
    for (const Row row : rows) {
      if (row == kNoRow || is_numeric_) {
        part.append(row == kNoRow ? kMissing : cells_->numbers[row]);
        continue;
      }
      std::int32_t& code = new_codes[cells_->codes[row]];
      code < 0 ? part.append(levels()[cells_->codes[row]]) : part.cells_->codes.push_back(code);
      code = part.cells_->codes.back();
    }
    return part;
  }

  /// The same values as categories: each distinct number is a level.
  Column as_categories() const {
    if (!is_numeric_) return *this;
    Column column = of_categories(name_);
    for (const double value : cells_->numbers) column.append(value);
    return column;
  }

 private:
  Column(std::string name, bool is_numeric) : name_(std::move(name)), is_numeric_(is_numeric) {}

  struct Cells {
    std::vector<double> numbers;
    std::vector<std::int32_t> codes;
    LevelSet levels;
  };

  Cells& own() {
    if (cells_.use_count() > 1) cells_ = std::make_shared<Cells>(*cells_);
    return *cells_;
  }

  std::string name_;
  bool is_numeric_;
  std::shared_ptr<Cells> cells_ = std::make_shared<Cells>();
};

}  // namespace baleen
