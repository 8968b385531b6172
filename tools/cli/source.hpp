#pragma once

// A file as a run of pieces. Taking the next piece is quick and serial; parsing one is the real
// work, and any thread may do it.

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "input.hpp"
#include "read_options.hpp"

namespace baleen::cli {

using ArrowTable = std::shared_ptr<arrow::Table>;

struct Piece {
  /// Gives the chosen columns, under the names that choose_names gives them. Empty at the file's
  /// end.
  std::function<ArrowTable()> parse{};
  /// Where a row of the piece lies in the file, such as "line 7", given some of its text.
  std::function<std::string(std::size_t row, std::string_view text)> place{};
  char decimal = '.';
  std::string date_order{};
};

/// Each call gives the next piece. The options must outlive it, and may gain columns of text.
using Source = std::function<Piece()>;

Source open_csv(const Input& input, const ReadOptions& options, const InputFiles& siblings);
Source open_json(const Input& input, const ReadOptions& options);
Source open_parquet(const Input& input, const ReadOptions& options);

}  // namespace baleen::cli
