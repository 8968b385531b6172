#pragma once

// What a spreadsheet leaves in a table that is not data, and text that should have been numbers.

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "baleen/data/table.hpp"
#include "read_options.hpp"

namespace baleen::cli {

inline Column trim_levels(Column column) {
  const auto is_trim = [](const std::string& level) { return trimmed(level) == level; };
  if (std::ranges::all_of(column.levels(), is_trim)) return column;
  Column result = Column::of_categories(column.name());
  for (const std::int32_t code : column.codes()) result.append(trimmed(column.levels()[code]));
  return result;
}

/// Drops rows of separators alone. A last row of totals would pass for the greatest whale, so it is
/// refused.
inline Table without_blank_rows(Table table) {
  Rows kept = all_rows(table.rows());
  std::erase_if(kept, [&](Row row) {
    return std::ranges::all_of(table.columns(), [&](const Column& column) {
      return column.is_numeric() ? std::isnan(column.numbers()[row])
                                 : column.levels()[column.codes()[row]].empty();
    });
  });
  if (kept.size() < table.rows()) table = table.take(kept);
  for (const Column& column : table.columns()) {
    if (column.is_numeric() || table.rows() < 2) continue;
    const std::string last = column.text(table.rows() - 1);
    const std::string key = name_key(last.substr(0, last.find(':')));
    const bool says_total =
        key == "total" || key == "totals" || key == "grand_total" || key == "sum";
    require(!says_total || std::ranges::count(column.codes(), column.codes().back()) > 1,
            "the last row has '", last, "' in column '", column.name(),
            "' and looks like a row of totals; delete it");
  }
  return table;
}

/// Refuses a column that is text only because of how its numbers are written, such as $1,200.50.
/// Returns a value that alone made a column of numbers into text, or "".
inline std::string check_text_column(const Column& column) {
  std::size_t numbers = 0;
  std::string_view formatted;
  std::string_view word;
  for (const std::string& level : column.levels()) {
    const bool has_number_signs =
        level.find_first_not_of("0123456789.,'+-() $%€£¥\u00a0\u202f−") == std::string::npos;
    const bool is_range_or_version =
        level.find_first_of("+-", 1) != std::string::npos || std::ranges::count(level, '.') > 1;
    if (level.empty() || is_number(level)) {
      numbers += level.empty() ? 0 : 1;
    } else if (has_number_signs && !is_range_or_version) {
      formatted = level;
    } else {
      word = level;
    }
  }
  require(formatted.empty() || !word.empty(), "column '", column.name(), "' has '", formatted,
          "', which is not a plain number; remove signs and thousands separators, give --decimal, "
          "or name the column in --categorical");
  return std::string(2 * numbers > column.levels().size() ? word : "");
}

}  // namespace baleen::cli
