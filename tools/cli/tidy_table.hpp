#pragma once

// What a spreadsheet leaves in a table that is not data, and text that should have been numbers.

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>
#include <vector>

#include "baleen/data/names.hpp"
#include "baleen/data/table.hpp"
#include "console.hpp"
#include "formatted_numbers.hpp"
#include "read_table.hpp"

namespace baleen::cli {

inline Column trim_levels(Column column) {
  const auto is_trim = [](const std::string& level) { return trimmed(level) == level; };
  if (std::ranges::all_of(column.levels(), is_trim)) return column;
  Column result = Column::of_categories(column.name());
  for (const std::int32_t code : column.codes()) result.append(trimmed(column.levels()[code]));
  return result;
}

/// A last row of totals would pass for the greatest whale.
inline void refuse_totals_row(const Table& table) {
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
}

/// Refuses a column of numbers that a few stray cells have made into text: as categories it would
/// silently lose its meaning. Codes such as 2A032 among postal codes pass; one is returned, or "".
inline std::string check_text_column(const Column& column, const std::string& place) {
  std::size_t numbers = 0;
  std::vector<std::size_t> words;
  bool are_codes = true;
  for (std::size_t code = 0; code < column.levels().size(); ++code) {
    const std::string& level = column.levels()[code];
    if (level.empty()) continue;
    const bool has_digit = level.find_first_of("0123456789") != std::string::npos;
    if (FormattedNumbers('.').read(level) || FormattedNumbers(',').read(level)) {
      ++numbers;
    } else {
      words.push_back(code);
    }
    are_codes = are_codes && has_digit &&
                std::ranges::all_of(level, [](unsigned char c) { return std::isalnum(c) != 0; });
  }
  if (numbers <= 4 * words.size() || numbers < 3) return "";
  require(!words.empty() || are_codes, "column '", column.name(),
          "' holds numbers that are not all written alike; correct them, give --decimal, or name "
          "the column in --categorical");
  if (words.empty()) return "";
  const std::string& word = column.levels()[words[0]];
  require(are_codes, "column '", column.name(), "' holds numbers, but ", place, " has '", word,
          "'; correct or empty that cell, or name the column in --categorical");
  return word;
}

inline void describe_text_columns(const WholeTable& read, Console& console) {
  for (const auto& [name, place] : read.first_words) {
    const std::string word = check_text_column(read.table[name], place);
    if (!word.empty())
      console.say("Column '", name, "' is read as categories, because it holds '", word, "'.");
  }
}

}  // namespace baleen::cli
