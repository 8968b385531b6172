#pragma once

#include <string>
#include <vector>

#include "baleen/data/table.hpp"
#include "read_options.hpp"

namespace baleen::cli {

/// The rows of CSV, gzipped CSV and Parquet files with the same columns, one file after another.
Table read_table(const std::vector<std::string>& paths, ReadOptions options);

}  // namespace baleen::cli
