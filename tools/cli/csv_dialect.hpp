#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "read_options.hpp"

namespace baleen::cli {

struct CsvDialect {
  char separator = ',';
  char decimal = '.';
  /// For strptime; ISO 8601 is always read.
  std::vector<std::string> date_formats;
  /// What choose_names makes of the header.
  std::vector<std::string> names;
  /// Where the rows start, in bytes.
  std::size_t body = 0;
};

/// Picks Arrow's options from the start of a file. Nothing else in the tool detects anything.
CsvDialect find_dialect(std::string_view sample, const ReadOptions& options);

}  // namespace baleen::cli
