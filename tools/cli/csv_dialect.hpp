#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "read_options.hpp"

namespace baleen::cli {

/// What stands for a missing number.
inline constexpr std::array<std::string_view, 21> kGaps{
    "",         " ",    "NA",     "N/A",     "n/a",     "#NA",      "#N/A",
    "#N/A N/A", "NULL", "null",   "None",    "\\N",     "NaN",      "nan",
    "-NaN",     "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN", "NaT"};

struct CsvDialect {
  char separator = ',';
  char decimal = '.';
  /// dmy or mdy; empty if no date shows it, and then any date that needs it.
  std::string date_order;
  std::string unclear_date;
  /// What choose_names makes of the header.
  std::vector<std::string> names;
  /// Where the rows start, in bytes.
  std::size_t body = 0;
};

/// Picks Arrow's options from the start of a file. Nothing else in the tool detects anything.
CsvDialect find_dialect(std::string_view sample, const ReadOptions& options);

}  // namespace baleen::cli
