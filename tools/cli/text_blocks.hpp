#pragma once

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "arrow_errors.hpp"

namespace baleen::cli {

/// Whole records of a text file.
struct TextBlock {
  std::shared_ptr<arrow::Buffer> bytes;
  std::size_t first_line = 1;

  /// Blank lines and breaks inside cells put a row lower than its number says, so look for its
  /// text.
  std::string place(std::size_t row, std::string_view text) const {
    const std::string_view all(*bytes);
    std::size_t at = 0;
    for (std::size_t i = 0; i < row && all.find('\n', at) != std::string_view::npos; ++i)
      at = all.find('\n', at) + 1;
    if (const std::size_t found = all.find(text, at); found != std::string_view::npos) at = found;
    return message("line ", first_line + std::ranges::count(all.substr(0, at), '\n'));
  }
};

/// Cuts a stream into TextBlocks.
class TextBlocks {
 public:
  static constexpr std::size_t kLongestRecord = 1 << 22;

  explicit TextBlocks(std::shared_ptr<arrow::io::InputStream> stream)
      : stream_(std::move(stream)) {}

  /// The start of the text, of which nothing has been taken yet.
  std::string_view sample() {
    while (waiting_.size() < kLongestRecord && read_more()) continue;
    return waiting_;
  }

  void skip(std::size_t bytes) { take(bytes); }
  std::size_t line() const { return line_; }

  /// Arrow sets each column up anew for each block, so a wide table gets larger ones.
  void expect_columns(std::size_t count) {
    while (block_ < count * kBytesAColumn && block_ < kLongestRecord) block_ *= 2;
  }

  /// find_end(text, is_last) gives the length of the whole records at the start of `text`. At the
  /// end of the stream the block is empty.
  template <class FindEnd>
  TextBlock next(const FindEnd& find_end) {
    for (std::size_t size = block_;; size *= 2) {
      while (waiting_.size() <= size && read_more()) continue;
      const bool is_last = waiting_.size() <= size;
      const std::size_t end = find_end(std::string_view(waiting_).substr(0, size), is_last);
      if (is_last || end > 0) return take(is_last ? waiting_.size() : end);
      require(size < kLongestRecord, "the row that starts in line ", line_, " is longer than ",
              kLongestRecord, " bytes, or has a quote that is never closed");
    }
  }

 private:
  static constexpr std::size_t kBlock = 1 << 19;
  static constexpr std::size_t kBytesAColumn = 1 << 12;

  bool read_more() {
    const std::shared_ptr<arrow::Buffer> more = value_of(stream_->Read(kBlock));
    waiting_ += std::string_view(*more);
    return more->size() > 0;
  }

  TextBlock take(std::size_t bytes) {
    TextBlock block{arrow::Buffer::FromString(waiting_.substr(0, bytes)), line_};
    line_ += std::ranges::count(std::string_view(*block.bytes), '\n');
    waiting_.erase(0, bytes);
    return block;
  }

  std::shared_ptr<arrow::io::InputStream> stream_;
  std::string waiting_;
  std::size_t line_ = 1;
  std::size_t block_ = kBlock;
};

}  // namespace baleen::cli
