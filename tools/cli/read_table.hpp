#pragma once

// CSV, JSON lines and Parquet files with the same columns, one after another.

#include <functional>
#include <map>
#include <string>

#include "baleen/data/table.hpp"
#include "input.hpp"
#include "read_options.hpp"

namespace baleen::cli {

struct WholeTable {
  Table table;
  /// For each column that was not named as text but is, where its first word lies.
  std::map<std::string, std::string> first_words;
};

WholeTable read_table(InputFiles inputs, ReadOptions options);

/// Calls take(part) for a few megabytes at a time. Each needed column must be named as text or as
/// numbers.
void stream_table(const InputFiles& inputs, const ReadOptions& options,
                  const std::function<void(const Table&)>& take);

/// Whether the start of an input has all these columns.
bool has_columns(const Input& input, const FileFormat& format,
                 const std::vector<std::string>& names);

}  // namespace baleen::cli
