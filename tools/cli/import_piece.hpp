#pragma once

#include <map>
#include <string>

#include "baleen/data/table.hpp"
#include "source.hpp"

namespace baleen::cli {

struct ImportedPiece {
  Table table{};
  /// It may have rows, and none of the columns.
  std::size_t rows = 0;
  /// For each column that turned out to be text, the place of its first cell that is no number.
  std::map<std::string, std::string> first_words{};
  /// The currency sign of each column that has one.
  std::map<std::string, std::string_view> signs{};
};

/// Parses a piece. Numbers, and times as days since 1970, become numbers however they are spelled.
ImportedPiece import_piece(const Piece& piece, const ReadOptions& options);

}  // namespace baleen::cli
