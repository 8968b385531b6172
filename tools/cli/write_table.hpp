#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "baleen/data/table.hpp"
#include "console.hpp"

namespace baleen::cli {

enum class Precision { kSingle, kDouble };

struct WriteOptions {
  Precision precision = Precision::kDouble;
  /// Columns of days since 1970 to write as times.
  std::vector<std::string> times{};
  int threads = 0;
};

using TakeTable = std::function<void(const Table&)>;

/// Writes the parts that produce(take) gives, which have the same columns, as CSV, gzipped CSV or
/// Parquet by the name's ending; "-" is CSV on standard output. In CSV, a text that a spreadsheet
/// would run as a formula gets a leading apostrophe; returns how many did.
std::size_t write_parts(const std::string& path, const WriteOptions& options,
                        const std::function<void(const TakeTable&)>& produce);

inline std::size_t write_table(const std::string& path, const Table& table,
                               const WriteOptions& options) {
  return write_parts(path, options, [&](const TakeTable& take) { take(table); });
}

inline void describe_guarded(std::size_t count, Console& console) {
  if (count > 0)
    console.say(count,
                " texts got a leading ' so that no spreadsheet runs them; Parquet output keeps "
                "them as they are.");
}

}  // namespace baleen::cli
