#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "baleen/core/error.hpp"

namespace baleen::cli {

/// Watches CSV text go by for a quote that is opened by mistake. Arrow would read all the rows up
/// to the next quote as one cell, and say nothing.
class QuoteCheck {
 public:
  explicit QuoteCheck(char separator) : separator_(separator) {}

  /// Takes the next block; an empty one ends the file.
  void read(std::string_view block) {
    if (block.empty() && state_ == State::kInside) refuse();
    if (state_ == State::kOutside && block.find('"') == std::string_view::npos) {
      line_ += std::ranges::count(block, '\n');
      if (!block.empty()) at_cell_start_ = ends_cell(block.back());
      return;
    }
    for (const char c : block) {
      if (state_ == State::kInside) {
        if (c == '"') state_ = State::kAfterQuote;
      } else if (state_ == State::kAfterQuote) {
        if (c != '"' && !ends_cell(c) && opened_on_ != line_) refuse();
        state_ = c == '"' ? State::kInside : State::kOutside;
      } else if (c == '"' && at_cell_start_) {
        state_ = State::kInside;
        opened_on_ = line_;
      }
      at_cell_start_ = ends_cell(c);
      line_ += c == '\n' ? 1 : 0;
    }
  }

 private:
  enum class State { kOutside, kInside, kAfterQuote };

  bool ends_cell(char c) const { return c == separator_ || c == '\n' || c == '\r'; }

  [[noreturn]] void refuse() const {
    fail("the quote that opens a cell ", "in line ", opened_on_ + 1,
         " below the header is never closed");
  }

  char separator_;
  State state_ = State::kOutside;
  bool at_cell_start_ = true;
  std::size_t line_ = 0;
  std::size_t opened_on_ = 0;
};

}  // namespace baleen::cli
