#pragma once

#include <cstddef>
#include <string>

#include "baleen/data/table.hpp"

namespace baleen::cli {

enum class Precision { kSingle, kDouble };

/// Writes CSV, gzipped CSV or Parquet, by the name's ending; "-" is CSV on standard output. In CSV,
/// a text that a spreadsheet would run as a formula gets a leading apostrophe; returns how many
/// did.
std::size_t write_table(const std::string& path, const Table& table, Precision precision);

}  // namespace baleen::cli
